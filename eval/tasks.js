import { spawnSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const PROJECT = fileURLToPath(new URL("project", import.meta.url));
const FOLDER = fileURLToPath(new URL("tasks", import.meta.url));

/** Each is a plan for the one project, with tests that are kept from the agent. */
export const TASKS = readdirSync(FOLDER)
  .filter((name) => /^\d/.test(name))
  .sort()
  .map((name) => ({ name, folder: join(FOLDER, name), plan: readFileSync(join(FOLDER, name, "plan.md"), "utf8") }));

/** Runs the hidden tests on the code in `root`, and the project's first tests, whatever the agent made of those. */
export function isSolved(task, root) {
  cpSync(join(PROJECT, "test"), join(root, "test"), { recursive: true });
  cpSync(join(task.folder, "hidden.test.js"), join(root, "test/hidden.test.js"));
  const args = ["--test", "test/shop.test.js", "test/hidden.test.js"];
  // An agent wrote this code, so it gets no key.
  return spawnSync(process.execPath, args, { cwd: root, env: {}, stdio: "ignore", timeout: 60_000 }).status === 0;
}
