import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const PROJECT = fileURLToPath(new URL("project", import.meta.url));
const FOLDER = fileURLToPath(new URL("tasks", import.meta.url));

/** Each is a plan for the one project, with tests that are kept from the agent. */
export const TASKS = readdirSync(FOLDER)
  .filter((name) => /^\d/.test(name))
  .sort()
  .map((name) => ({ name, folder: join(FOLDER, name), plan: readFileSync(join(FOLDER, name, "plan.md"), "utf8") }));

/**
 * Runs the hidden tests on the code in `root`, and the project's first tests, whatever the agent made of those. Gives the
 * names of those that fail. It works in a copy, so that a repository that is kept shows no hidden test to a later agent.
 */
export function failedTests(task, root) {
  const copy = mkdtempSync(join(tmpdir(), "pawl-judge-"));
  const tests = join(copy, "test");
  try {
    cpSync(root, copy, {
      recursive: true,
      filter: (path) => ![".git", "test"].some((name) => path === join(root, name)),
    });
    cpSync(join(PROJECT, "test"), tests, { recursive: true });
    cpSync(join(task.folder, "hidden.test.js"), join(tests, "hidden.test.js"));
    for (const name of ["old-data.js", "old-data.json"]) cpSync(join(FOLDER, name), join(tests, name));
    const files = readdirSync(tests).filter((name) => name.endsWith(".test.js"));
    // An agent wrote this code, so it gets no key.
    const options = { cwd: copy, env: {}, encoding: "utf8", timeout: 120_000 };
    const { status, stdout } = spawnSync(
      process.execPath,
      ["--test", "--test-reporter=tap", ...files.map((name) => `test/${name}`)],
      options,
    );
    return status === 0 ? [] : (stdout.match(/(?<=^not ok \d+ - ).*/gm) ?? ["the tests did not end"]);
  } finally {
    rmSync(copy, { recursive: true, force: true });
  }
}
