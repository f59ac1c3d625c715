import type { TaskEvent } from "../machines/task-context.ts";
import { accountOf } from "../store/account.ts";
import { planTextOf } from "../store/tasks.ts";
import { gitEnvironment } from "../system/environment.ts";
import { findProgram } from "../system/files.ts";
import { launch } from "../system/launch.ts";
import { ClippedText, clip } from "../text/clip.ts";
import { inert, oneLine } from "../text/inert.ts";
import { bullets, fenced, literal } from "../text/markdown.ts";
import { short } from "../text/phrases.ts";
import { describeSpending } from "../text/progress.ts";
import type { JobContext } from "./context.ts";

const NETWORK_MS = 120_000;
/** GitHub refuses a body of more than 65,536 characters. */
const PART_CHARS = 20_000;

/** Pushes the checked commit and opens a pull request for it. Doing so twice finds the first one. */
export async function openPullRequest(context: JobContext): Promise<TaskEvent> {
  const {
    driver,
    repository: { git, root },
    env,
    handle,
    redact,
  } = context;
  const { title, branch, target, record } = driver.task;
  const blocked = (why: string): TaskEvent => ({
    type: "BLOCKED",
    obstacle: `the pull request waits: ${redact(oneLine(why, 500))}`,
  });
  if (!findProgram("gh", env)) return blocked("`gh` was not found; install the GitHub CLI and run `gh auth login`");
  const remote = (await git.ask(["config", `branch.${target}.remote`])) ?? "origin";
  const pushed = await git.attempt(["push", "--quiet", "--", remote, `${record.tip}:refs/heads/${branch}`], {
    timeoutMs: NETWORK_MS,
  });
  if (pushed.code !== 0) return blocked(`pushing to ${remote} failed: ${pushed.stderr || "it ran out of time"}`);

  const args = [
    "pr",
    "create",
    "--base",
    target,
    "--head",
    branch,
    `--title=${oneLine(title, 200)}`,
    "--body-file",
    "-",
  ];
  const { child, exit, end } = launch("gh", args, {
    ...handle,
    cwd: root,
    env: { ...gitEnvironment(env), GH_PROMPT_DISABLED: "1" },
  });
  const output = new ClippedText(4000);
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", output.add);
  child.stdin.end(redact(inert(bodyOf(context))));
  end(NETWORK_MS);
  const { code } = await exit;
  handle.signal.throwIfAborted();
  const said = output.toString();
  if (code !== 0 && !said.includes("already exists")) return blocked(`gh failed: ${said}`);
  return { type: "DELIVERED", merged: false, pullRequest: said.match(/https?:\/\/\S+/g)?.at(-1) ?? branch };
}

function bodyOf({ driver }: JobContext): string {
  const { progress, steps, criteria, notes, manual, flaky } = accountOf(driver.db, driver.taskId);
  const { review, garden, tip } = progress.task.record;
  const evidence = steps.map(({ anchor, title, commit, statusLabel, summary, findings, passed, broken, judged }) =>
    [
      `**${anchor}** ${oneLine(title)}${commit ? ` (${short(commit)})` : ""}: ${statusLabel}`,
      ...(summary ? [`- ${literal(summary)}`] : []),
      ...findings.map(({ kind, message }) => `- ${kind}: ${literal(message)}`),
      ...broken.map((label) => `- **broken**, as it fails on the final tree: \`${oneLine(label)}\``),
      ...passed.map((label) => `- passed: \`${oneLine(label)}\``),
      ...judged.map((criterion) => `- judged, not proven: ${oneLine(criterion)}`),
    ].join("\n"),
  );
  const rows = criteria.map(({ status, text, step }) => `| ${status} | ${literal(text)} | ${step ?? "the plan"} |`);
  const parts = {
    Criteria:
      rows.length > 0 && clip(["| Status | Criterion | From |", "|---|---|---|", ...rows].join("\n"), PART_CHARS),
    "Final review": review?.summary,
    "Check by hand": bullets(manual.map(({ step, text }) => `${step ?? "the plan"}: ${text}`)),
    Evidence: `Pawl ran the checks on ${tip}.\n\n${clip(bullets(evidence), PART_CHARS)}`,
    "Not seen": bullets(notes),
    "Flaky checks": bullets(flaky),
    Documentation: garden?.outcome === "landed" ? garden.summary : "",
    Cost: describeSpending(progress.spending),
    Plan: `<details><summary>The plan</summary>\n\n${fenced(clip(planTextOf(driver.db, driver.taskId), PART_CHARS), "markdown")}\n\n</details>`,
  };
  return Object.entries(parts)
    .flatMap(([heading, text]) => (text ? `## ${heading}\n\n${text}\n` : []))
    .join("\n");
}
