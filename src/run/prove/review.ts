import type { AgentOutcome } from "../../agents/agent.ts";
import { chooseRoster, whyMissing } from "../../agents/roster.ts";
import type { CheckResult } from "../../checks/result.ts";
import type { Config } from "../../config/config.ts";
import type { Workspace } from "../../engine/workspace.ts";
import { PawlError } from "../../errors.ts";
import type { JobHandle } from "../../hosts/job-host.ts";
import { NO_VERDICT, reviewed, runningTerms } from "../../jobs/agent-job.ts";
import { describeChecks, describeDiff, describeProof } from "../../jobs/briefing.ts";
import type { Reviewing } from "../../jobs/reviewers-commands.ts";
import { MAX_REASKS } from "../../machines/rules.ts";
import type { Verdict } from "../../machines/verdict.ts";
import type { Proof } from "../../proof/proof.ts";
import { promptFor } from "../../roles/prompt.ts";
import { clip } from "../../text/clip.ts";
import { inert } from "../../text/inert.ts";
import { fenced } from "../../text/markdown.ts";
import { mapStrings } from "../../text/redact.ts";

const MESSAGE_CHARS = 12_000;

/** Who may review, in order. It throws if nobody can, so that this is known before any check runs. */
export function reviewersOf({ env, repository }: Workspace, config: Config): string[] {
  const { default: usual, reviewer } = config.roles;
  // The flag asks for a review even where tasks do without, and no other role is needed.
  const roles = { default: reviewer?.length ? reviewer : usual };
  return chooseRoster({ ...config, roles }, (agent) => whyMissing(agent, env, repository.root)).roles.reviewer;
}

interface Asking extends Reviewing {
  config: Config;
  agents: string[];
  checks: CheckResult[];
  proof: Proof;
  onProgress?(message: string): void;
  onWarning(text: string): void;
}

/** Has a change that is no task's reviewed against its commits' messages. It takes one call, unless that gives no verdict. */
export async function reviewAlone(workspace: Workspace, asking: Asking): Promise<Verdict> {
  const { config, host, base, head, agents } = asking;
  const values = await valuesFor(asking);
  const handle = handleFor(asking);
  const order = {
    role: "reviewer" as const,
    step: null,
    images: [],
    session: null,
    edit: null,
    base: head,
    settingsFrom: base,
  };
  const terms = runningTerms(config, { wantsDemos: true });
  const faults: string[] = [];
  let reasks = 0;
  for (const queue = [...agents]; queue[0] && reasks <= MAX_REASKS; ) {
    const name = queue.shift() ?? "";
    asking.onProgress?.(`asking ${name} for a review`);
    const prompt = workspace.hideKeys(promptFor("reviewer", { ...values, fault: reasks > 0 ? NO_VERDICT : "" }));
    const report = await host.work(
      { ...order, ...terms, agent: config.agents[name] ?? null, attempt: reasks + 1, prompt },
      handle,
    );
    const outcome = mapStrings(report.outcome, (text) => workspace.redact(inert(text)));
    const absence = whyAbsent(outcome);
    const { verdict, fault = "" } = absence
      ? { verdict: null, fault: `${name}: ${absence}` }
      : await reviewed(outcome, "reviewer", name, { ...asking, handle });
    if (verdict) return verdict;
    faults.push(fault);
    if (absence) continue;
    queue.push(name);
    reasks++;
  }
  throw new PawlError(
    "NO_VERDICT",
    `The review gave no verdict (${[...new Set(faults)].join("; ")}). Try again, or name another \`reviewer\` under [roles] in pawl.toml.`,
  );
}

function whyAbsent(outcome: AgentOutcome): string | null {
  if (outcome.kind === "paused") return "it reached limits.cost_usd";
  return outcome.kind === "unavailable" || outcome.kind === "unusable" ? outcome.reason : null;
}

async function valuesFor({ repository: { git }, config, base, head, checks, proof }: Asking) {
  const messages = await git.text([
    "log",
    "--reverse",
    "--no-merges",
    "--no-show-signature",
    "--format=%B",
    `${base}..${head}`,
    "--",
  ]);
  return {
    instructions: config.roleInstructions.reviewer ?? "",
    messages: fenced(clip(messages, MESSAGE_CHARS)),
    checks: describeChecks(checks),
    ...describeProof(proof),
    diff: await describeDiff(git, base, head),
  };
}

function handleFor({ handle, config, onWarning }: Asking): JobHandle {
  let leftUsd = config.limits.cost_usd;
  return {
    ...handle,
    onActivity: (activity) => activity.type === "warning" && onWarning(activity.text),
    onUsage({ billed, costUsd }) {
      if (billed) leftUsd -= costUsd ?? 0;
      return leftUsd > 0 || leftUsd === config.limits.cost_usd;
    },
    budgetUsd: () => leftUsd,
  };
}
