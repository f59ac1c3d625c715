import { existsSync } from "node:fs";
import { join } from "node:path";
import { whyMissing } from "../agents/roster.ts";
import { type Config, loadConfig } from "../config/config.ts";
import { checksInCi, detectToolchain } from "../config/detect.ts";
import { CONFIG_FILE } from "../config/parse.ts";
import { configTemplate } from "../config/template.ts";
import type { Toolchain } from "../config/toolchains/toolchain.ts";
import { withCommands } from "../config/write-commands.ts";
import type { Workspace } from "../engine/workspace.ts";
import { EXIT, type Issue } from "../errors.ts";
import { copyPaths } from "../jobs/secrets/known.ts";
import { decode } from "../plan/encoding.ts";
import type { Search, Searching } from "../run/try/find-commands.ts";
import { readIfPresent, writeAtomically } from "../system/files.ts";

/** Finds the agents and the checks, and writes pawl.toml unless there is one. */
export async function init(workspace: Workspace) {
  const config = loadConfig(workspace.repository.root);
  const data = describe(workspace, config, config);
  if (data.created) writeAtomically(data.path, await newSettings(workspace, config, data));
  return data;
}

const NEXT: Record<Search["outcome"], string> = {
  passed: "",
  failed: "No commands were found that pass. Set `setup` and `checks` in pawl.toml, then run `pawl init --try` again.",
  "no-agent":
    "No commands are known to work, and there is no agent to look for others. Set `setup` and `checks` in pawl.toml, then run `pawl init --try` again.",
  "not-allowed":
    "No commands are known to work. To have an agent look for others, which may be billed: pawl init --try --yes",
};

/** Runs the setup and the checks, has an agent find better ones if they fail, and writes only what has passed. */
export async function initByTrying(workspace: Workspace, searching: Searching) {
  const { findCommands } = await import("../run/try/find-commands.ts");
  const config = loadConfig(workspace.repository.root);
  const { trials, outcome, remark, usage } = await findCommands(workspace, config, searching);
  const passed = outcome === "passed";
  const found = describe(workspace, config, (passed && trials.at(-1)) || config);
  if (passed) {
    const { text, encode } = decode(
      readIfPresent(found.path) ?? Buffer.from(await newSettings(workspace, config, found)),
    );
    const { checks, setup } = found;
    // An empty list would stop Pawl from finding a setup once the project needs one.
    const needsNone =
      setup.length === 0 &&
      config.guessed.setup &&
      detectToolchain(workspace.repository.root, checks).setup.length === 0;
    writeAtomically(found.path, encode(withCommands(text, needsNone ? { checks } : { checks, setup })));
  }
  const waits = outcome === "not-allowed";
  const issue: Issue = { code: "CHECK_FAILED", severity: waits ? "warning" : "error", message: NEXT[outcome] };
  const failure = waits ? EXIT.decision : EXIT.failed;
  return {
    data: { ...found, created: found.created && passed, passed, trials, remark, usage },
    issues: passed ? [] : [issue],
    exit: passed ? EXIT.done : failure,
  };
}

function describe({ repository: { root }, env }: Workspace, config: Config, { checks, setup }: Toolchain) {
  const path = join(root, CONFIG_FILE);
  const agents = Object.entries(config.agents).flatMap(([name, agent]) => (whyMissing(agent, env, root) ? [] : name));
  const isRun = (command: string) =>
    [...checks, ...setup].some((each) => ` && ${each} && `.includes(` && ${command} && `));
  const suggestions = checksInCi(root).filter((command) => !isRun(command));
  return { path, created: !existsSync(path), checks, setup, agents, suggestions };
}

async function newSettings(workspace: Workspace, config: Config, found: ReturnType<typeof describe>): Promise<string> {
  return configTemplate({ ...found, copy: await copyPaths(workspace, config) });
}
