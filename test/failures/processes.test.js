import { spawn } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Database } from "../../src/store/database.ts";
import { runShell } from "../../src/system/launch.ts";
import { findTool, isAlive, planOf, sandbox } from "../support/sandbox.js";

const ONE_STEP = { "feature.md": planOf([]) };
const notePid = (name, pid) => `echo ${pid} > "$OUT/tmp"; mv "$OUT/tmp" "$OUT/${name}"`;
/** Starts a process in a session of its own, whose parent then exits. */
const daemon = (name) =>
  `node -e 'const c = require("child_process").spawn("sleep", ["600"], { detached: true, stdio: "inherit" }); c.unref(); require("fs").writeFileSync(process.env.OUT + "/${name}", String(c.pid))'`;

function bystander() {
  const child = spawn("sleep", ["600"], { env: { PATH: process.env.PATH } });
  onTestFinished(() => child.kill());
  return child.pid;
}

test("a second run says who is running the task and starts nothing, and takes over at once when that owner is dead", async () => {
  const box = sandbox({
    files: ONE_STEP,
    config: { checks: ["true"] },
    agent: { coder: 'touch "$OUT/working"; sleep 600' },
  });
  const first = box.start(["run", "feature.md"]);
  await box.signal("working");

  const second = await box.pawl("run", "feature.md");
  expect(second.code).toBe(1);
  expect(box.calls()).toHaveLength(1);
  expect(second.stderr).toContain(`process ${first.child.pid}`);
  expect((await box.json("status", "feature")).data.steps).toMatchObject([{ status: "in_progress" }]);

  first.child.kill("SIGKILL");
  await first.done;
  box.agent({});
  expect((await box.pawl("run", "feature.md")).code).toBe(0);
});

test("of several runs that start together, each step is built once", async () => {
  const box = sandbox({ files: { "feature.md": planOf([], []) }, config: { checks: ["true"] }, agent: {} });

  const runs = await Promise.all(Array.from({ length: 4 }, () => box.json("run", "feature.md", "--merge")));

  for (const { code, issues } of runs) if (code !== 0) expect(issues).toMatchObject([{ code: "TASK_RUNNING" }]);
  expect(box.calls("coder")).toHaveLength(2);
  expect(box.landed("main")).toHaveLength(2);
});

test.each(["SIGINT", "SIGTERM", "SIGKILL"])(
  "after %s, all that Pawl started ends, and nothing else",
  async (signal) => {
    const coder = `${daemon("grandchild")}; trap '' TERM; ${notePid("agent", "$$")}; while :; do sleep 1; done`;
    const box = sandbox({ files: ONE_STEP, config: { checks: ["true"] }, agent: { coder } });
    const first = box.start(["run", "feature.md"]);
    const started = [await box.signal("agent"), await box.signal("grandchild")];
    const other = bystander();

    first.child.kill(signal);
    expect((await first.done).code).toBe(signal === "SIGKILL" ? null : 130);
    if (signal === "SIGKILL") {
      // A recorded pid that now belongs to another process.
      const db = new Database(join(box.root, ".git/pawl/state.db"));
      db.run("INSERT INTO processes SELECT task_id, job_id, ?, started FROM processes LIMIT 1", other);
      db.close();
    } else expect(started.filter(isAlive)).toEqual([]);
    box.agent({});

    expect((await box.json("run", "feature.md")).data.steps).toMatchObject([{ status: "completed", attempts: 1 }]);
    expect(started.filter(isAlive)).toEqual([]);
    expect(isAlive(other)).toBe(true);
  },
);

test.each([
  ["never exits", `touch work.txt; ${notePid("left", "$$")}; result '{"summary":"Done"}'; sleep 600`],
  ["leaves a child that holds its pipes", `touch work.txt; ${daemon("left")}`],
])("an agent that gives its result and %s is ended, and its work goes on to the checks", async (_, coder) => {
  const box = sandbox({ files: ONE_STEP, config: { checks: ["true"] }, agent: { coder } });

  const { data } = await box.json("run", "feature.md");

  expect(data.steps[0].attempts).toBe(1);
  expect(box.files("pawl/feature")).toContain("work.txt");
  expect(isAlive(await box.signal("left"))).toBe(false);
});

test("a daemon is found and ended even while it replaces its program", async () => {
  const box = sandbox();
  box.script("again", '[ -d "$OUT" ] && exec again');
  const owner = { tag: box.top, record() {} };
  const options = { cwd: box.root, env: box.env, owner, timeoutMs: 60_000, maxChars: 100 };
  const leaveDaemon = () => runShell("setsid again >/dev/null 2>&1 & echo $!; sleep 0.05", options);

  for (let round = 0; round < 15; round++) {
    const pids = (await Promise.all(Array.from({ length: 8 }, leaveDaemon))).map(({ output }) => Number(output));
    expect(pids.filter((pid) => !pid || isAlive(pid))).toEqual([]);
  }
});

test("a check that prints 1 GB needs little memory, and its last words are kept", async () => {
  const check =
    "test ! -e step-1.txt || { yes 'all work and no play' | head -c 1000000000; echo; echo the real cause; exit 1; }";
  const box = sandbox({ files: ONE_STEP, config: { checks: [check], limits: { attempts: 1 } }, agent: {} });

  const run = await box.start(["run", "feature.md", "--json"], { node: ["--max-old-space-size=64"] }).done;

  expect(run.data.decisions[0].detail).toMatch(/characters left out[\s\S]*the real cause/);
});

test.each([
  [
    "damaged",
    (path) => writeFileSync(path, "not a database at all, but long enough to look like one".repeat(100)),
    /is damaged/,
  ],
  [
    "from a newer Pawl",
    (path) => {
      const db = new Database(path);
      db.exec("PRAGMA user_version = 99");
      db.close();
    },
    /Upgrade Pawl/,
  ],
])("a store that is %s gives a clear stop, and is left as it is", async (_, spoil, message) => {
  const box = sandbox({ files: ONE_STEP, config: { checks: ["true"] }, agent: {} });
  await box.pawl("run", "feature.md");
  const path = join(box.root, ".git/pawl/state.db");
  spoil(path);
  const before = readFileSync(path);

  for (const args of [["run", "feature.md"], ["status"], ["doctor"]]) {
    const { code, stdout, stderr } = await box.pawl(...args);
    expect(code).toBe(1);
    expect(stdout + stderr).toMatch(message);
    expect(stderr).not.toMatch(/\n +at /);
  }
  expect(readFileSync(path).equals(before)).toBe(true);
});

test("a fast-forward of the user's checkout that a power cut stopped halfway is cleared up and done again", async () => {
  const files = { ...ONE_STEP, "a.txt": "old\n", "b.txt": "old\n", "c.txt": "old\n", "mine.txt": "old\n" };
  const box = sandbox({
    files,
    config: { checks: ["true"] },
    agent: { coder: "for f in a b c d; do echo 'new text' > $f.txt; done" },
  });
  await box.pawl("run", "feature.md");
  box.write({ "mine.txt": "my edit\n" });
  const git = findTool("git");
  const halfway = `: > .git/index.lock; echo 'new text' > a.txt; printf new > b.txt; rm c.txt; echo 'new text' > d.txt; kill -9 $PPID; exit 1`;
  box.script("git", `case "$*" in *--ff-only*) ${halfway};; esac; exec ${git} "$@"`);
  expect((await box.pawl("merge", "feature")).signal).toBe("SIGKILL");
  box.script("git", `exec ${git} "$@"`);

  expect((await box.json("merge", "feature")).data.merged).toBe(true);

  expect(box.read(".git/index.lock")).toBeNull();
  expect(box.git("status", "--porcelain")).toBe(" M mine.txt");
  expect(box.read("b.txt")).toBe("new text\n");
  expect(box.read("mine.txt")).toBe("my edit\n");
});
