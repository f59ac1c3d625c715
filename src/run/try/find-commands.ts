import { chooseRoster, whyMissing } from "../../agents/roster.ts";
import type { Config } from "../../config/config.ts";
import type { Workspace } from "../../engine/workspace.ts";
import { readResult } from "../../roles/results.ts";
import type { Usage } from "../../store/spending.ts";
import { inert } from "../../text/inert.ts";
import { mapStrings } from "../../text/redact.ts";
import { commitNamed } from "../prove/target.ts";
import { askExplorer, objectionTo } from "./propose.ts";
import { type Trial, tryCommands, type Watching } from "./trial.ts";

const MOST_ROUNDS = 3;

export interface Searching extends Watching {
  /** Asked once, before the agent is first paid. */
  maySpend(agent: string, failed: Trial): boolean | Promise<boolean>;
}

export interface Search {
  /** Oldest first. Only the last can have passed. */
  trials: Trial[];
  outcome: "passed" | "failed" | "no-agent" | "not-allowed";
  /** The explorer's last word, or why it had none. */
  remark: string;
  usage: { input_tokens: number; output_tokens: number; cost_usd: number };
}

/** Tries the settings' commands. If they are no answer, the explorer proposes others, and each proposal is tried. */
export async function findCommands(workspace: Workspace, config: Config, searching: Searching): Promise<Search> {
  const { repository, env, redact } = workspace;
  const head = await commitNamed(repository.git, "HEAD");
  const first = await tryCommands(workspace, config, head, config, searching);
  const usage = { input_tokens: 0, output_tokens: 0, cost_usd: 0 };
  const search: Search = { trials: [first], outcome: "passed", remark: "", usage };
  if (!first.fault) return search;
  const { roles } = chooseRoster(config, (agent) => whyMissing(agent, env, repository.root), { agentless: true });
  const [agent] = roles.explorer;
  if (!agent) return { ...search, outcome: "no-agent" };
  if (!(await searching.maySpend(agent, first))) return { ...search, outcome: "not-allowed" };

  let billedUsd = 0;
  const budgetUsd = () => config.limits.cost_usd - billedUsd;
  const hasBudget = () => budgetUsd() > 0 || billedUsd === 0;
  const onUsage = ({ inputTokens, outputTokens, costUsd, billed }: Usage) => {
    usage.input_tokens += inputTokens;
    usage.output_tokens += outputTokens;
    usage.cost_usd += costUsd ?? 0;
    if (billed) billedUsd += costUsd ?? 0;
    return hasBudget();
  };
  const { trials } = search;
  while (trials.length <= MOST_ROUNDS && hasBudget()) {
    searching.onProgress?.(`asking ${agent} for other commands, round ${trials.length} of ${MOST_ROUNDS}`);
    const asking = { agent, head, trials, signal: searching.signal, onUsage, budgetUsd };
    const outcome = mapStrings(await askExplorer(workspace, config, asking), (text) => redact(inert(text)));
    const { setup, checks, summary } = readResult(outcome.kind === "finished" ? outcome.result : undefined);
    search.remark = "reason" in outcome ? `${agent} failed: ${outcome.reason}` : summary;
    if (checks.length === 0) break;
    const proposal = { setup, checks };
    trials.push(refused(proposal, searching) ?? (await tryCommands(workspace, config, head, proposal, searching)));
    if (!trials.at(-1)?.fault) return search;
  }
  return { ...search, outcome: "failed" };
}

function refused(proposal: Pick<Trial, "setup" | "checks">, { onProgress }: Watching): Trial | null {
  const fault = objectionTo(proposal);
  if (!fault) return null;
  onProgress?.(`not trying them: ${fault}`);
  return { ...proposal, fault, tests: 0 };
}
