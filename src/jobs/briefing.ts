import { join } from "node:path";
import type { CheckResult } from "../checks/result.ts";
import { tipOf } from "../git/branches.ts";
import type { Git } from "../git/git.ts";
import { fileAt } from "../git/objects.ts";
import { readPatch } from "../git/patches.ts";
import type { Planning } from "../machines/task-context.ts";
import { decode } from "../plan/encoding.ts";
import { documentsOf } from "../plan-files/place.ts";
import type { Finding } from "../proof/finding.ts";
import { blocks, type Proof } from "../proof/proof.ts";
import { planPath, requirementsPath } from "../roadmap/layout.ts";
import { readIfPresent } from "../system/files.ts";
import { clip } from "../text/clip.ts";
import { describeCounts, describeEvidence } from "../text/evidence.ts";
import { bullets, fenced } from "../text/markdown.ts";
import type { JobServices } from "./context.ts";

const DIFF_CHARS = 100_000;
const MOST_NAMES = 500;

/** The plan's path, if its ticks are in the commits. They are no part of any change. */
export function tickedPlan({ driver }: JobServices): string[] {
  const { plan } = driver.task;
  return plan.ticks === "branch" ? [plan.path] : [];
}

/** Where the task's own change begins. What came in from the target is no part of it. */
export async function forkPoint(
  { driver: { task }, repository: { git } }: Pick<JobServices, "driver" | "repository">,
  tip = task.record.tip,
): Promise<string> {
  const { following } = task.record;
  // A pull request's base may be a branch that only the forge has.
  const targets = [(await tipOf(git, task.target)) ?? [], following?.base ?? []].flat();
  return (targets.length > 0 && (await git.ask(["merge-base", tip, ...targets]))) || task.base;
}

/** A change for a prompt. Files that do not fit are named, since the agent can read them in its worktree. */
export function describeChange(services: JobServices, from: string, to: string): Promise<string> {
  return describeDiff(services.repository.git, from, to, tickedPlan(services));
}

export async function describeDiff(git: Git, from: string, to: string, except: string[] = []): Promise<string> {
  const { patch, files: names, leftOut } = await readPatch(git, from, to, except);
  const files = patch.split(/^(?=diff --git )/m).filter(Boolean);
  const shown = new Set<string>();
  let room = DIFF_CHARS;
  for (const file of files.toSorted((a, b) => a.length - b.length)) {
    room -= file.length;
    if (room >= 0) shown.add(file);
  }
  const isShown = new Set([...shown].map((file) => /^diff --git .* "?b\/(.*?)"?$/m.exec(file)?.[1]));
  const left = shown.size < files.length ? names.filter((name) => !isShown.has(name)) : leftOut;
  return [
    shown.size > 0 &&
      fenced(
        files
          .filter((file) => shown.has(file))
          .map(withoutIds)
          .join(""),
        "diff",
      ),
    left.length > 0 &&
      `These files changed too much to show here. Read them in the worktree:\n\n${bullets(left.slice(0, MOST_NAMES))}`,
    left.length > MOST_NAMES &&
      `So did ${left.length - MOST_NAMES} more. \`git diff --stat ${from} ${to}\` lists them all.`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

/** A file's patch without the line that only names its blobs. */
function withoutIds(patch: string): string {
  return patch.replace(/^index [\da-f]+\.\.[\da-f]+.*\n/m, "");
}

export function describeChecks(results: readonly CheckResult[]): string {
  return bullets(
    results.map(({ label, passed, flaky, ending, output }) => {
      if (passed) return `\`${label}\` passed${flaky ? ", but only on a second run" : ""}`;
      return `\`${label}\` failed (${ending}):\n${fenced(clip(output, 1500))}`;
    }),
  );
}

export function describeDocuments(services: JobServices): string {
  const { plan } = services.driver.task;
  const documents = documentsOf(services.repository.root, plan, services.plan());
  const whole = plan.fingerprint ? [`\`${plan.path}\` is the whole plan`] : [];
  return bullets([...whole, ...documents.slice(0, 20).map((path) => `\`${path}\``)]);
}

/** What running showed, for a reviewer. What blocks has been put right or approved by now. */
export function describeProof(proof: Proof | null): Record<"shown" | "replaced" | "noticed", string> {
  const list = (isWanted: (finding: Finding) => boolean) =>
    clip(bullets(proof?.findings.filter(isWanted).map(({ message }) => `The change ${message}.`) ?? []), 6000);
  const shown = [
    proof?.counts && describeCounts(proof.counts),
    proof?.witness && describeEvidence("tested", proof),
    ...(proof?.notes ?? []),
  ];
  return {
    shown: bullets(shown.flatMap((line) => line || [])),
    replaced: list(({ kind }) => kind === "replaced"),
    noticed: list((finding) => !blocks(finding) && finding.kind !== "replaced"),
  };
}

/** The goal in the person's own words, and apart from those what the refiner made of it. */
export function describeGoal(planning: Planning): string {
  const { goal, questions, answer } = planning;
  const asked = questions.length > 0 && `They were asked:\n${bullets(questions)}`;
  const answered = answer ? `They answered:\n${answer}` : asked && "They gave no answer, so choose what is simplest.";
  return [goal, describeRefined(planning), asked, answered].filter(Boolean).join("\n\n");
}

export function describeRefined({ refined, assumptions = [] }: Planning): string {
  return [
    refined && `The refiner, an agent, took the goal to mean:\n${refined}`,
    assumptions.length > 0 && `It assumed:\n${bullets(assumptions)}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

const GOAL_CHARS = 8000;

/** What the whole task is for, beyond its plan: the goal that it was planned from, or its roadmap item's requirements. */
export async function describeRequest({ driver, repository }: JobServices): Promise<string> {
  const { name, plan, base, record } = driver.task;
  const path = requirementsPath(name);
  const isItem = plan.path === planPath(name);
  const bytes = isItem && (readIfPresent(join(repository.root, path)) ?? (await fileAt(repository.git, base, path)));
  if (bytes) return `From \`${path}\`:\n\n${clip(decode(bytes).text.trim(), GOAL_CHARS)}`;
  return record.planning ? clip(describeGoal(record.planning), GOAL_CHARS) : "";
}

/** What the coder and the reviewer of every step are told of the goal. A small goal is in its step already. */
export async function describeOrigin(services: JobServices): Promise<Record<"goal" | "analysis" | "whole", string>> {
  const { planning } = services.driver.task.record;
  if (planning?.size === "small") return { goal: "", analysis: "", whole: "This change is the whole task." };
  return { goal: await describeRequest(services), analysis: planning?.analysis ?? "", whole: "" };
}
