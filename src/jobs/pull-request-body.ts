import { posix } from "node:path";
import type { Forge } from "../forge/forge.ts";
import { fileAt } from "../git/objects.ts";
import { goalOf } from "../plan/context.ts";
import { decode } from "../plan/encoding.ts";
import { planTextOf } from "../store/tasks.ts";
import type { DemoView } from "../store/view/demos.ts";
import { taskViewOf } from "../store/view/view.ts";
import { clip } from "../text/clip.ts";
import { transcriptOf } from "../text/demos.ts";
import { digest } from "../text/digest.ts";
import { inert, oneLine } from "../text/inert.ts";
import { bullets, fenced, literal } from "../text/markdown.ts";
import { short } from "../text/phrases.ts";
import { describeSpending } from "../text/progress.ts";
import type { JobServices } from "./context.ts";
import { publishable } from "./secrets/in-task.ts";

/** Together the parts stay under 65,536 characters, the most that a body may have. */
const LONG_CHARS = 10_000;
const DEMO_CHARS = 8000;
const SHORT_CHARS = 3000;
/** Pawl keeps what is between these up to date. The rest of the body is people's. */
const BEGIN = "<!-- pawl:begin -->";
const END = "<!-- pawl:end -->";

/** The body notes the title that Pawl gave, which tells that from one that a person has typed since. */
export const markOfTitle = (title: string): string => `<!-- pawl:title ${digest(title)} -->`;

/** The body of a new pull request: Pawl's account, and then the repository's template for people to fill in. */
export async function newBody(services: JobServices, forge: Forge, title: string): Promise<string> {
  const template = clip(await templateOf(services, forge), 2 * SHORT_CHARS);
  return [await accountText(services, title), template].filter(Boolean).join("\n\n");
}

/** A body with Pawl's part of it written afresh. Null if that changes nothing, or if a person took that part out. */
export async function updatedBody(services: JobServices, body: string, title: string): Promise<string | null> {
  const old = body.replaceAll("\r\n", "\n");
  const [begin, end] = [old.indexOf(BEGIN), old.lastIndexOf(END)];
  if (begin < 0 || end < begin) return null;
  const updated = old.slice(0, begin) + (await accountText(services, title)) + old.slice(end + END.length);
  return updated === old ? null : updated;
}

async function templateOf({ repository: { git }, driver: { task } }: JobServices, { templates }: Forge) {
  const folders = templates.map((each) => `${posix.dirname(each)}/`);
  const paths = await git.list(["ls-tree", "-z", "--name-only", task.base, "--", ...folders]);
  const [path] = templates.flatMap((template) =>
    paths.filter((each) => each.toLowerCase().replace(/\.(?:md|txt)$/, "") === template),
  );
  const bytes = path && (await fileAt(git, task.base, path));
  return bytes ? inert(decode(bytes).text).trim() : "";
}

/** A mention, or words such as "Fixes #1", in someone else's text must not act in the user's name. */
function quoted(text: string): string {
  const lines = clip(text.trim(), SHORT_CHARS).split("\n");
  return lines.map((line) => `> ${literal(line.replace(/^#+ /, "")).replaceAll("://", ":\u200b//")}`).join("\n");
}

/** Whole ones only, since a code block that is cut would let its text out. */
function describeDemos(demos: DemoView[]): string {
  const parts: string[] = [];
  for (const demo of demos) {
    // A later revision may have changed what a step's demonstration shows.
    const title = `**${literal(oneLine(demo.criterion, 300))}**, as of ${short(demo.after.commit)}`;
    const part = `${title}\n\n${fenced(harmless(transcriptOf(demo, 1000)), "console")}`;
    if (parts.join("").length + part.length <= DEMO_CHARS) parts.push(part);
  }
  if (parts.length < demos.length) parts.push(`\`pawl report\` shows ${demos.length - parts.length} more.`);
  return parts.join("\n\n");
}

/** A squash may copy the body into a commit, where a code block does not keep "Fixes #1" from closing an issue. */
function harmless(text: string): string {
  return text.replace(/#(?=\d)/g, "#\u200b");
}

async function accountText(services: JobServices, ownTitle: string): Promise<string> {
  const { db, taskId, clock } = services.driver;
  const { view, goal, wholePlan } = await publishable(services, {
    view: taskViewOf(db, taskId, clock.now()),
    goal: goalOf(services.plan(), LONG_CHARS),
    wholePlan: planTextOf(db, taskId),
  });
  const { steps, criteria, caveats, review, gardening, tip, planning } = view;
  const evidence = steps.map(({ anchor, title, commit, label, summary, passed }) =>
    [
      `**${anchor}** ${literal(title)}${commit ? ` (${short(commit)})` : ""}: ${label}`,
      ...(summary ? [`- ${literal(summary)}`] : []),
      ...passed.map((command) => `- passed: ${command.includes("`") ? literal(command) : `\`${oneLine(command)}\``}`),
    ].join("\n"),
  );
  // The refs of work that did not land are on this machine alone.
  const notVouchedFor = caveats
    .filter(({ kind }) => kind !== "rescued")
    .map(({ title, meaning, items }) => {
      const lines = items.map(({ step, text }) => literal(step ? `${step}: ${text}` : text));
      return `**${title}.** ${meaning}.\n\n${clip(bullets(lines), SHORT_CHARS)}`;
    });
  const rows = criteria.map(({ status, text, step }) => `| ${status} | ${literal(text)} | ${step ?? "the plan"} |`);
  const asked = quoted(planning?.goal ?? (goal || view.heading));
  const planText = harmless(clip(wholePlan, LONG_CHARS));
  const parts = {
    "What was asked": planning?.issue ? `Closes ${planning.issue.reference}\n\n${asked}` : asked,
    "Look at this first": clip(notVouchedFor.join("\n\n"), LONG_CHARS),
    Criteria:
      rows.length > 0 && clip(["| Status | Criterion | From |", "|---|---|---|", ...rows].join("\n"), LONG_CHARS),
    "See it work": describeDemos(view.demos),
    Evidence: `Pawl ran the checks on ${tip}.\n\n${clip(bullets(evidence), LONG_CHARS)}`,
    "Final review": review.verdict?.summary && quoted(review.verdict.summary),
    Documentation: gardening.state === "landed" && gardening.summary && quoted(gardening.summary),
    Cost: describeSpending(view.spending),
    Plan: `<details><summary>The plan</summary>\n\n${fenced(planText, "markdown")}\n\n</details>`,
  };
  const sections = Object.entries(parts).flatMap(([heading, text]) => (text ? `## ${heading}\n\n${text}\n` : []));
  return `${BEGIN}\n${inert(sections.join("\n"))}\n${markOfTitle(ownTitle)}\n${END}`;
}
