import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { documentsOf, NO_CEREMONY, ROADMAP, roadmapOf } from "../roadmap/support.js";
import { PAWL, PROJECT, until } from "../support/sandbox.js";
import { clientSandbox, processesOf } from "./support/harness.js";

const GOAL = "Work through the roadmap with Pawl.";
const MANUAL = readFileSync(join(PROJECT, "docs/mcp.md"), "utf8");

/** A project with one pending item, and a client to which the manual's own line has added Pawl. */
async function withPawlAdded(name, script) {
  const box = await clientSandbox([name], script, {
    isPrompt: (text) => text.includes(GOAL),
    files: { [ROADMAP]: roadmapOf(["[ ] api"]), ...documentsOf("api") },
    config: { checks: ["test ! -e broken"], roles: NO_CEREMONY },
  });
  box.script("pawl", `exec node "${PAWL}" "$@"`);
  // Gemini CLI takes a server only in a folder that its user has trusted.
  box.write({ ".gemini/trustedFolders.json": JSON.stringify({ [box.root]: "TRUST_FOLDER" }) }, box.env.HOME);
  box.client = async (...args) => {
    const running = promisify(execFile)(join(box.bin, name), args, { cwd: box.root, env: box.env });
    running.child.stdin.end();
    const { stdout, stderr } = await running;
    await until(() => processesOf(box).length === 0);
    return stdout + stderr;
  };
  await box.client(...new RegExp(`\`${name} (mcp add [^\`]+)\``).exec(MANUAL)[1].split(" "));
  return box;
}

test("Claude Code takes an item from pending to merged", async () => {
  const pawl = (tool, input = {}) => ({ tool: `mcp__pawl__${tool}`, input });
  const due = [];
  const box = await withPawlAdded("claude", ({ results }, client) => {
    if (results.length === 0) return pawl("next_prepare", { slug: "api" });
    if (due.length > 0) return due.pop();
    const { status, job } = JSON.parse(/^\{.*\}/.exec(results.at(-1))[0]);
    if (status === "COMPLETE" || status === "ERROR") return { text: `It ended in ${status}.` };
    if (!job) return pawl("next_work");
    if (job.role !== "coder") return pawl("mark_phase", { job: job.id, result: { verdict: "approve" } });
    due.push(pawl("mark_phase", { job: job.id, result: { summary: "Built it" } }));
    return client.write(join(job.worktree, "api.txt"), "built\n");
  });
  const worktrees = join(box.env.HOME, ".local/state/pawl");
  box.write({ ".keep": "" }, worktrees);

  const rights = ["--permission-mode", "acceptEdits", "--add-dir", worktrees, "--allowedTools", "mcp__pawl"];
  expect(await box.client("--print", GOAL, ...rights)).toContain("It ended in COMPLETE.");

  expect(box.read("api.txt")).toBe("built\n");
  expect(box.read(ROADMAP)).toBe(roadmapOf(["[x] api"]));
  expect((await box.json("status", "api")).data.steps).toMatchObject([{ proven: true }]);
});

test.each([
  ["codex", /pawl\s+pawl\s+mcp/],
  ["gemini", /pawl: pawl mcp .*Connected/],
  ["opencode", /pawl.*connected/],
])("the manual's line adds the server to %s", async (name, listed) => {
  const box = await withPawlAdded(name, () => null);

  expect(await box.client("mcp", "list")).toMatch(listed);
});
