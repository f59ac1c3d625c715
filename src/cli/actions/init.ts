import { existsSync } from "node:fs";
import { join } from "node:path";
import { KNOWN_CLIENTS } from "../../agents/kinds.ts";
import { whyMissing } from "../../agents/roster.ts";
import { loadConfig } from "../../config/config.ts";
import { CONFIG_FILE } from "../../config/parse.ts";
import { configTemplate } from "../../config/template.ts";
import { writeAtomically } from "../../system/files.ts";
import { here } from "../here.ts";
import { table } from "../paint.ts";
import type { Reply } from "../reply.ts";

export async function init(): Promise<Reply> {
  const {
    repository: { root, git },
    env,
  } = here();
  const path = join(root, CONFIG_FILE);
  const created = !existsSync(path);
  const { checks, setup } = loadConfig(root);
  const agents = Object.entries(KNOWN_CLIENTS).flatMap(([name, agent]) => (whyMissing(agent, env, root) ? [] : name));
  const copy =
    existsSync(join(root, ".env")) && (await git.ask(["check-ignore", "--quiet", ".env"])) !== null ? [".env"] : [];
  if (created) writeAtomically(path, configTemplate({ checks, setup, copy, agents }));
  const found = table([
    ["Checks", checks.join(", ") || "none found: add your test command to `checks`"],
    ["Setup", setup.join(", ") || "none needed"],
    ["Agents", agents.join(", ") || "none on PATH: install a client, or fill in an [agents] table"],
  ]);
  const text = () =>
    created
      ? `Wrote ${path}.\n\n${found}\n\nNext: pawl run <plan file> --dry-run`
      : `${path} already exists, and was left as it is.`;
  return { data: { path, created, checks, setup, agents }, text };
}
