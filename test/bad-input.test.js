import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { findTool, planOf, sandbox } from "./support/sandbox.js";

const toml = (text) => (box) => box.write({ "pawl.toml": text });
const plan = (text) => (box) => box.write({ "feature.md": text });

test.each([
  [
    "no repository",
    (box) => rmSync(join(box.root, ".git"), { recursive: true }),
    2,
    /not in a git repository.*git init/,
  ],
  ["no commit yet", (box) => box.git("checkout", "--quiet", "--orphan", "new"), 1, /no commit yet.*git commit/],
  [
    "no git identity",
    (box) => box.write({ ".gitconfig": "[user]\nuseConfigOnly = true\n" }, box.env.HOME),
    1,
    /no identity.*git config/,
  ],
  ["a detached HEAD", (box) => box.git("checkout", "--quiet", "--detach"), 1, /HEAD is detached.*git switch/],
  [
    "an old git",
    (box) =>
      box.script("git", `case "$*" in *--version*) echo git version 2.30.1;; *) exec ${findTool("git")} "$@";; esac`),
    1,
    /2\.38.*2\.30\.1/,
  ],
  ["no agent", toml(""), 1, /No coding agent was found.*Install/],
  ["an agent that is not installed", toml('[roles]\ndefault = ["claude"]'), 1, /`claude` was not found/],
  ["a mistyped agent", toml('\n[roles]\ncoder = ["claud"]'), 1, /^pawl.toml:3: .*Did you mean "claude"/],
  ["a mistyped key", toml('jobs = 2\nchekcs = ["true"]'), 1, /^pawl.toml:2: .*`chekcs`.*Did you mean "checks"/],
  ["a mistyped limit", toml("[limits]\nattempts = 2\ncost = 5"), 1, /^pawl.toml:3: .*Did you mean "cost_usd"/],
  ["a key under the wrong table", toml("[limits]\njobs = 2"), 1, /^pawl.toml:2: .*Move it above/],
  ["a wrong type", toml('checks = "npm test"'), 1, /^pawl.toml:1: .*must be a list/],
  ["a limit of zero", toml("jobs = 0"), 1, /^pawl.toml:1: .*more than 0/],
  ["broken TOML", toml('jobs = 2\nchecks = ["true"\ntarget = "x"'), 1, /^pawl.toml:\d: .*not valid TOML/],
  ["a coder that is turned off", toml("[roles]\ncoder = []"), 1, /cannot be turned off/],
  ["a copy from outside", toml('copy = ["../secret"]'), 1, /inside the repository/],
  ["an empty plan", plan("\n"), 1, /^feature.md(:\d+)?: .*no steps/i],
  ["an unknown dependency", plan(planOf([], [7])), 1, /^feature.md:\d+: .*step-7/],
  ["a cycle", plan(planOf([2], [1])), 1, /step-1 -> step-2 -> step-1/],
  [
    "a branch that is in the way",
    (box) =>
      box.git(
        "update-ref",
        "refs/heads/pawl/feature",
        box.git("commit-tree", "-m", "Mine", "-p", "HEAD", "HEAD^{tree}"),
      ),
    1,
    /already exists/,
  ],
])("%s gets one clear message, and nothing is changed or spent", async (name, spoil, code, message) => {
  const box = sandbox({ files: { "feature.md": planOf([]) }, config: { checks: ["true"] }, agent: {} });
  spoil(box);

  const run = await box.pawl("run", "feature.md");

  expect({ code: run.code, stdout: run.stdout, stderr: run.stderr }).toEqual({
    code,
    stdout: "",
    stderr: expect.stringMatching(message),
  });
  expect(run.stderr.trim().split("\n").length).toBeLessThanOrEqual(2);
  expect(box.calls()).toEqual([]);
  if (!name.includes("branch")) expect(existsSync(join(box.root, ".git/pawl"))).toBe(false);
});

test("a mistyped name suggests the nearest, and wrong usage exits 2, in JSON too", async () => {
  const box = sandbox({ files: { "feature.md": planOf([]) }, config: { checks: ["true"] }, agent: {} });
  expect(await box.pawl("run", "featur.md")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Did you mean "feature.md"'),
  });
  expect(await box.pawl("run", "feature.md", "--skip", "step-9")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("step-1"),
  });
  await box.pawl("run", "feature.md");
  box.write({ "specs/one/tasks.md": "", "specs/one/plan.md": "Prose", "todos/api/implementation-plan.md": "" });
  expect((await box.pawl("run", "specs/one/plan.md")).stderr).toContain("Did you mean specs/one/tasks.md?");

  for (const [args, message] of [
    [["run", "specs/one"], "Did you mean specs/one/tasks.md?"],
    [["run", "api"], "pawl run todos/api/implementation-plan.md"],
    [["status", "featrue"], 'Did you mean "feature"'],
    [["merge", "featrue"], 'Did you mean "feature"'],
    [["run"], "Give a plan file"],
    [["run", "feature", "--jobs", "0"], "whole number"],
    [["run", "feature", "--merge", "--pr"], "cannot be used with"],
    [["run", "feature", "--agent", "standin"], 'Did you mean "stand-in"'],
    [["log"], "missing required argument"],
  ]) {
    expect(await box.json(...args)).toMatchObject({
      code: 2,
      command: args[0],
      status: "error",
      issues: [{ severity: "error", message: expect.stringContaining(message) }],
    });
  }
  expect(await box.pawl("stauts")).toMatchObject({ code: 2, stderr: expect.stringContaining("status") });
});

test("init writes what it finds, once, and run finds the same without it", async () => {
  const manifest = JSON.stringify({ scripts: { test: "node --test", lint: "eslint .", typecheck: "tsc" } });
  const box = sandbox({ files: { "feature.md": planOf([]), "package.json": manifest, "package-lock.json": "{}" } });
  box.script("codex", "exit 1");
  const dryRun = async () => (await box.json("run", "feature.md", "--dry-run")).data;
  const detected = await dryRun();

  expect((await box.json("init")).data).toMatchObject({ created: true, agents: ["codex"] });

  expect(detected).toMatchObject({
    checks: ["npm run typecheck", "npm run lint", "npm test"],
    setup: ["npm ci"],
    roles: { coder: ["codex"] },
  });
  expect(await dryRun()).toEqual(detected);
  box.write({ "pawl.toml": "jobs = 9\n" });
  expect((await box.json("init")).data.created).toBe(false);
  expect(box.read("pawl.toml")).toBe("jobs = 9\n");
});

test("doctor says what is wrong, and changes nothing", async () => {
  const box = sandbox({ config: { checks: ["true"] }, agent: {} });
  expect(await box.json("doctor")).toMatchObject({ code: 0, data: { summary: { failures: 0 } } });

  box.write({ "pawl.toml": "" });
  const { code, data } = await box.json("doctor");

  expect(code).toBe(1);
  expect(data.checks.filter(({ status }) => status === "fail").map(({ name }) => name)).toEqual(["agents"]);
  expect(existsSync(join(box.root, ".git/pawl"))).toBe(false);
});

test("help has examples", async () => {
  const box = sandbox();
  for (const args of [[], ["run"], ["approve"]])
    expect(await box.pawl(...args, "--help")).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/Examples:\n +pawl /),
    });
});
