import type { CheckResult } from "../checks/result.ts";
import { Git } from "../git/git.ts";
import { diff } from "../git/objects.ts";
import { readPatch } from "../git/patches.ts";
import type { Planning } from "../machines/task-context.ts";
import { documentsOf } from "../plan-files/place.ts";
import type { Finding } from "../proof/finding.ts";
import { blocks, type Proof } from "../proof/proof.ts";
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
export async function forkPoint({
  driver: { task },
  repository: { git },
}: Pick<JobServices, "driver" | "repository">): Promise<string> {
  const { tip, following } = task.record;
  const onForge = following?.base ? [following.base] : [];
  return (await git.ask(["merge-base", tip, `refs/heads/${task.target}`, ...onForge])) ?? task.base;
}

/** A change for a prompt. Files that do not fit are named, since the agent can read them in its worktree. */
export async function describeChange(services: JobServices, from: string, to: string): Promise<string> {
  const { git } = services.repository;
  // One huge file must not crowd out those after it, so git is told to take it for a binary one.
  const brief = new Git(git.cwd, git.env, [`core.bigFileThreshold=${10 * DIFF_CHARS}`], git.objects);
  const names = (await diff(git, from, to, tickedPlan(services), ["--name-only", "-z"])).split("\0").filter(Boolean);
  const files = (await readPatch(brief, from, to, tickedPlan(services))).patch
    .split(/^(?=diff --git )/m)
    .filter(Boolean);
  const shown = new Set<string>();
  let room = DIFF_CHARS;
  for (const file of files.toSorted((a, b) => a.length - b.length)) {
    room -= file.length;
    if (room >= 0) shown.add(file);
  }
  const isShown = new Set([...shown].map((file) => /^diff --git .* "?b\/(.*?)"?$/m.exec(file)?.[1]));
  const left = names.filter((name) => !isShown.has(name));
  return [
    shown.size > 0 && fenced(files.filter((file) => shown.has(file)).join(""), "diff"),
    left.length > 0 &&
      `These files changed too much to show here. Read them in the worktree:\n\n${bullets(left.slice(0, MOST_NAMES))}`,
    left.length > MOST_NAMES &&
      `So did ${left.length - MOST_NAMES} more. \`git diff --stat ${from} ${to}\` lists them all.`,
  ]
    .filter(Boolean)
    .join("\n\n");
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

/** The goal in the person's own words, with what refining added. */
export function describeGoal({ goal, refined, questions, answer }: Planning): string {
  const asked = questions.length > 0 && `They were asked:\n${bullets(questions)}`;
  const answered = answer ? `They answered:\n${answer}` : asked && "They gave no answer, so choose what is simplest.";
  return [goal, refined && `In more detail:\n${refined}`, asked, answered].filter(Boolean).join("\n\n");
}

const GOAL_CHARS = 8000;

/** What the coder and the reviewer of every step are told of the goal. A small goal is in its step already. */
export function describeOrigin({ driver }: JobServices): Record<"goal" | "analysis" | "whole", string> {
  const { planning } = driver.task.record;
  if (!planning) return { goal: "", analysis: "", whole: "" };
  if (planning.size === "small") return { goal: "", analysis: "", whole: "This change is the whole task." };
  return { goal: clip(describeGoal(planning), GOAL_CHARS), analysis: planning.analysis, whole: "" };
}
