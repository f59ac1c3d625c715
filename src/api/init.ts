import { existsSync } from "node:fs";
import { join } from "node:path";
import { KNOWN_CLIENTS } from "../agents/kinds.ts";
import { whyMissing } from "../agents/roster.ts";
import { loadConfig } from "../config/config.ts";
import { checksInCi } from "../config/detect.ts";
import { CONFIG_FILE } from "../config/parse.ts";
import { configTemplate } from "../config/template.ts";
import type { Workspace } from "../engine/workspace.ts";
import { writeAtomically } from "../system/files.ts";

/** Finds the agents and the checks, and writes pawl.toml unless there is one. */
export async function init({ repository: { root, git }, env }: Workspace) {
  const path = join(root, CONFIG_FILE);
  const created = !existsSync(path);
  const { checks, setup } = loadConfig(root);
  const agents = Object.entries(KNOWN_CLIENTS).flatMap(([name, agent]) => (whyMissing(agent, env, root) ? [] : name));
  const copy =
    existsSync(join(root, ".env")) && (await git.ask(["check-ignore", "--quiet", ".env"])) !== null ? [".env"] : [];
  const suggestions = checksInCi(root).filter((command) => ![...checks, ...setup].includes(command));
  if (created) writeAtomically(path, configTemplate({ checks, setup, copy, agents, suggestions }));
  return { path, created, checks, setup, agents, suggestions };
}
