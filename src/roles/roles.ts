import * as z from "zod";
import coder from "./prompts/coder.md";
import critic from "./prompts/critic.md";
import explorer from "./prompts/explorer.md";
import finalReviewer from "./prompts/final-reviewer.md";
import gardener from "./prompts/gardener.md";
import planner from "./prompts/planner.md";
import refiner from "./prompts/refiner.md";
import researcher from "./prompts/researcher.md";
import reviewer from "./prompts/reviewer.md";

/** The kind of work that a role does. It picks the built-in agent's tools, and how a job is shown. */
export type RoleWork = "explore" | "research" | "plan" | "build" | "review" | "document";

export const SIZES = ["small", "medium", "large"] as const;

/** How much a goal needs. A small one is a single step, which no planner writes. */
export type Size = (typeof SIZES)[number];

interface Definition {
  prompt: string;
  /** What it is asked to give back. Clients that can enforce a schema are handed this one. */
  result: z.ZodObject;
  /** Edits beyond this never land. */
  edits: "nothing" | "docs" | "anything";
  does: RoleWork;
}

const list = <Item extends z.ZodType>(item: Item, description: string) =>
  z.array(item).optional().describe(description);

const summary = (description: string) => z.string().optional().describe(description);

const review = (verdicts: [string, ...string[]]) =>
  z.object({
    verdict: z.enum(verdicts),
    summary: summary("One or two sentences"),
    findings: list(z.string(), "What must change, one self-contained entry each"),
  });

/** What a reviewer of code may hand to Pawl to run. */
const commands = {
  reproduce: list(z.string(), "Shell commands that fail because of a finding, and will pass once it is fixed"),
  demos: list(z.object({ criterion: z.string(), command: z.string() }), "Only where your prompt asks for them"),
};

/** Every role, in the order that a task meets them. A state of a machine asks for one with `job(role)`. */
export const ROLE_TABLE = {
  refiner: {
    prompt: refiner,
    result: z.object({
      summary: summary("The refined goal"),
      assumptions: list(z.string(), "What you chose where the person did not say"),
      questions: list(z.string(), "Three at most"),
      size: z.enum(SIZES).optional(),
    }),
    edits: "nothing",
    does: "explore",
  },
  explorer: {
    prompt: explorer,
    result: z.object({
      summary: z.string().describe("Your report, as Markdown"),
      research: z.boolean().optional().describe("False if the planner needs no facts from outside the code"),
      setup: list(z.string(), "Only where your prompt asks for it"),
      checks: list(z.string(), "Only where your prompt asks for them"),
    }),
    edits: "nothing",
    does: "explore",
  },
  researcher: {
    prompt: researcher,
    result: z.object({ summary: z.string().describe("Your report, as Markdown") }),
    edits: "nothing",
    does: "research",
  },
  planner: {
    prompt: planner,
    result: z.object({ plan: z.string().describe("The whole plan, as Markdown") }),
    edits: "nothing",
    does: "plan",
  },
  critic: {
    prompt: critic,
    result: review(["approve", "revise", "needs-human"]),
    edits: "nothing",
    does: "review",
  },
  coder: {
    prompt: coder,
    result: z.object({
      summary: summary("What you changed, and what later steps should know"),
      questions: list(z.string(), "Only if you cannot go on without a person"),
      disputes: list(z.object({ command: z.string(), reason: z.string() }), "Commands of the step that are wrong"),
      size: z.enum(SIZES).optional().describe("Only where your prompt offers it"),
      commit_message: summary("A subject, an empty line, and a body that says why"),
    }),
    edits: "anything",
    does: "build",
  },
  reviewer: {
    prompt: reviewer,
    result: review(["approve", "revise", "needs-human", "already-done"]).extend({
      ...commands,
      upheld: list(z.string(), "Disputed commands that you agree are wrong"),
    }),
    edits: "nothing",
    does: "review",
  },
  "final-reviewer": {
    prompt: finalReviewer,
    result: review(["approve", "revise", "needs-human"]).extend(commands),
    edits: "nothing",
    does: "review",
  },
  gardener: {
    prompt: gardener,
    result: z.object({
      summary: summary("Which documents you changed, and why"),
      commit_message: summary("A subject, an empty line, and a body that says why"),
    }),
    edits: "docs",
    does: "document",
  },
} satisfies Record<string, Definition>;

export type Role = keyof typeof ROLE_TABLE;

export const ROLES = Object.keys(ROLE_TABLE) as [Role, ...Role[]];

export function isRole(kind: string): kind is Role {
  return Object.hasOwn(ROLE_TABLE, kind);
}

export function mayEdit(role: Role): boolean {
  return ROLE_TABLE[role].edits !== "nothing";
}
