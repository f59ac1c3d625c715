import type { AgentOutcome } from "../../agents/agent.ts";
import { ciFiles } from "../../config/ci.ts";
import { REWRITES } from "../../config/command-kinds.ts";
import type { Config } from "../../config/config.ts";
import type { Toolchain } from "../../config/toolchains/toolchain.ts";
import type { Workspace } from "../../engine/workspace.ts";
import { termsOf } from "../../hosts/boundary.ts";
import type { JobHandle } from "../../hosts/job-host.ts";
import { promptFor } from "../../roles/prompt.ts";
import template from "../../roles/prompts/explorer-commands.md";
import { findProgram } from "../../system/files.ts";
import { bullets } from "../../text/markdown.ts";
import { actsOutside, isWellFormed, stagesOf } from "../../text/shell.ts";
import { loneHost, loneWorktree, removeWorktrees } from "../lone-checks.ts";
import type { Trial } from "./trial.ts";

const GUIDE = /^(?:\.github\/|docs\/)?(?:contributing|develop\w*|hacking|agents|readme)(?:\.\w+)?$/i;
const PROGRAMS =
  "node npm pnpm yarn bun deno python3 uv poetry tox go cargo java mvn gradle ruby bundle php composer dotnet make cmake cc";

interface Asking extends Pick<JobHandle, "signal" | "onUsage" | "budgetUsd"> {
  agent: string;
  head: string;
  trials: Trial[];
}

/** Has the explorer read the CI files and the guides, and propose other commands than those that were tried. */
export async function askExplorer(workspace: Workspace, config: Config, asking: Asking): Promise<AgentOutcome> {
  const { repository, env } = workspace;
  const { agent, head, trials, ...own } = asking;
  const { slot, shared } = await loneWorktree(repository);
  try {
    const { host, handle } = await loneHost(workspace, config, termsOf(config), shared, own);
    const tracked = await repository.git.list(["ls-tree", "-r", "-z", "--name-only", head]);
    const values = {
      files: bullets([...ciFiles(repository.root), ...tracked.filter((path) => GUIDE.test(path))]),
      programs: PROGRAMS.split(" ")
        .filter((program) => findProgram(program, env))
        .join(", "),
      tried: trials.map(({ setup, checks, fault }) => `${JSON.stringify({ setup, checks })}\n\n${fault}`).join("\n\n"),
      instructions: config.roleInstructions.explorer ?? "",
    };
    const prompt = workspace.hideKeys(promptFor("explorer", values, template));
    const order = { step: null, attempt: trials.length, images: [], session: null, allow: [], base: head, edit: null };
    const job = { ...handle, ...own, onActivity() {} };
    return (await host.work({ ...order, role: "explorer", agent: config.agents[agent] ?? null, prompt }, job)).outcome;
  } finally {
    await removeWorktrees(repository, slot.path);
  }
}

/** Why a model's commands are not even to be tried, or else nothing. */
export function objectionTo({ setup, checks }: Toolchain): string {
  const broken = [...setup, ...checks].find((command) => !isWellFormed(command));
  if (broken !== undefined) return `\`${broken}\` is not a whole command.`;
  const outward = [...setup, ...checks].find(actsOutside);
  if (outward) return `\`${outward}\` was not run, since it acts outside the worktree.`;
  const rewriting = checks.find((check) => REWRITES.test(check));
  if (rewriting) return `\`${rewriting}\` rewrites the code, so it could pass on code that it would refuse.`;
  const lenient = checks.find((check) => stagesOf(check).some(({ after }) => after !== "" && after !== "&&"));
  return lenient ? `\`${lenient}\` could hide a failure. Join commands only with \`&&\`.` : "";
}
