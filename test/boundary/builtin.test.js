import { spawn, spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { repoWithWorktree, runJob, useTools } from "../builtin/job.js";
import { call, KEY, mockModel, say } from "../builtin/mock-model.js";
import { planOf, sandbox } from "../support/sandbox.js";
import { lacksBubblewrap } from "../support/tools.js";

const shell = (...commands) => commands.map((command) => ["bash", { command }]);

describe.skipIf(lacksBubblewrap())("in bubblewrap", () => {
  test("a command writes to the worktree, the caches and temp, and nowhere else", async () => {
    const box = repoWithWorktree({}, ["bwrap"]);
    const note = `/tmp/${basename(box.top)}.txt`;
    const open = ["made.txt", "$HOME/.cache/made.txt", "$TMPDIR/made.txt", note, `${box.root}/made.txt`];
    const shut = ["$HOME/made.txt", `${box.root}/new.txt`, `${box.root}/.git/hooks/pre-commit`, "../made.txt", ".git"];

    const { results, outputs } = await useTools(
      shell(...[...open, ...shut].map((path) => `echo x > "${path}"`), `cat ${note}`),
      { box },
    );

    expect(results.slice(0, -1).map(({ error }) => error)).toEqual([...open.map(() => false), ...shut.map(() => true)]);
    expect({
      inWorktree: box.read("made.txt", box.cwd),
      inOwnTmp: outputs.at(-1),
      inRealTmp: existsSync(note),
    }).toEqual({ inWorktree: "x\n", inOwnTmp: "x", inRealTmp: false });
    // In the checkout, the path of a file that the worktree has leads to the worktree's.
    expect(box.read("made.txt")).toBeNull();
    expect(outputs.at(-2)).toContain("only the worktree, caches and $TMPDIR are writable");
  });

  test("git can look and move files but changes no branch of the user's, and the project's tests run", async () => {
    const tests =
      'require("node:test")("listens", () => require("node:net").createServer().listen(0, "127.0.0.1").close());';
    const box = repoWithWorktree({ "a.txt": "old\n", "a.test.js": tests }, ["bwrap"]);
    const { outputs, results } = await useTools(
      shell(
        "echo new > a.txt; git status --short; git log --format=%s; git diff --stat",
        "node --test",
        "git mv a.txt b.txt",
        "git branch x",
      ),
      { box },
    );
    expect(outputs[0]).toMatch(/^ M a.txt\nStart\n a.txt \| 2/);
    expect(outputs[1]).toContain("pass 1");
    expect(results.map(({ error }) => error)).toEqual([false, false, false, false]);
    expect(box.refs("refs/heads")).toEqual(["refs/heads/main"]);
  });

  test("a command cannot see Pawl's process, which holds the key", async () => {
    const look =
      'cat /proc/[0-9]*/environ | tr "\\0" "\\n" | grep -c ^MODEL_PASS= > seen.txt; ls -d /proc/[0-9]* | wc -l >> seen.txt';
    const mock = await mockModel([call("bash", { command: look }), say("Done.")]);
    const roles = { reviewer: [], "final-reviewer": [], gardener: [] };
    const box = sandbox({
      files: { "feature.md": planOf([]) },
      config: { agents: { api: mock.settings() }, roles },
      tools: ["bwrap"],
    });
    box.env.MODEL_PASS = KEY;

    expect((await box.pawl("doctor")).stdout).toContain("run in bubblewrap");
    expect((await box.pawl("run", "feature.md", "--merge")).code).toBe(0);
    expect(box.read("seen.txt")).toMatch(/^0\n[1-9]\n$/);
  });

  test("an interruption ends all that a command started", async () => {
    const box = repoWithWorktree({}, ["bwrap"]);
    const stop = new AbortController();
    spawnSync("mkfifo", [join(box.cwd, "pipe")]);
    // The reader ends only when the last writer has.
    const reader = spawn("cat", [join(box.cwd, "pipe")]);
    onTestFinished(() => reader.kill());
    reader.stdout.once("data", () => stop.abort());
    const ended = new Promise((resolve) => reader.once("exit", resolve));
    const command = "exec > pipe; setsid sleep 600 & echo started; sleep 600";
    const { outcome } = await runJob([call("bash", { command })], { box, signal: stop.signal });
    expect({ reason: outcome.reason, readerExit: await ended }).toEqual({
      reason: "it was interrupted",
      readerExit: 0,
    });
  });

  test("`sandbox = false` turns it off", async () => {
    const box = repoWithWorktree({}, ["bwrap"]);
    await useTools(shell('echo x > "$OUT/made.txt"'), { box, settings: { sandbox: false } });
    expect(box.read("made.txt", box.out)).toBe("x\n");
  });
});

describe.skipIf(process.platform === "darwin")("without a sandbox", () => {
  test("a coder can still work", async () => {
    const box = repoWithWorktree();
    box.script("bwrap", "echo 'bwrap: No permissions to create a new namespace' >&2; exit 1");
    expect((await useTools(shell("node -p 6*7"), { box })).outputs).toEqual(["42"]);
  });

  test("`sandbox = true` refuses to work", async () => {
    const box = repoWithWorktree();
    const { outcome } = await runJob([], { box, settings: { sandbox: true } });
    expect(outcome).toEqual({ kind: "unusable", reason: expect.stringContaining("is not installed") });
  });
});
