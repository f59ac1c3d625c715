import { createHash, randomBytes } from "node:crypto";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call, KEY, mockModel } from "../builtin/mock-model.js";
import { planOf } from "../support/sandbox.js";
import { said } from "./cluster.js";
import { BUILD, hold, holder, withServer } from "./scenario.js";

const setUp = withServer();
const MEGABYTE = 1 << 20;

/** All that Temporal holds of a cluster's jobs, decoded. */
async function payloadsOf(cluster) {
  const payloads = [];
  for (const { execution } of await cluster.workflows()) {
    const history = await cluster.server.cli("workflow", "show", "--workflow-id", execution.workflowId);
    JSON.stringify(history, (key, value) => {
      if (key === "payloads") payloads.push(...value.map(({ data = "" }) => Buffer.from(data, "base64").toString()));
      return value;
    });
  }
  return payloads;
}

test("a goal with a large image becomes a large plan that is never committed, and no payload grows with either", async () => {
  const image = randomBytes(5 * MEGABYTE);
  const plan = `${planOf([])}\n## Notes\n\n${"A line of notes for whoever builds this.\n\n".repeat(60_000)}`;
  const sum = `node -p 'crypto.createHash("sha256").update(fs.readFileSync(process.argv[1])).digest("hex")'`;
  const agent = {
    planner: 'cp "$OUT/plan.json" "$PAWL_RESULT"',
    coder: `${sum} "$PAWL_IMAGES" > image.sum; ${sum} .pawl/plans/big.md > plan.sum; echo "$PAWL_IMAGES" > "$OUT/path"`,
  };
  const { box, cluster } = setUp({ files: {}, agent });
  box.write({ "mock-up.png": image, "plan.json": JSON.stringify({ plan }) }, box.out);
  await cluster.startWorker("a");

  const args = ["do", "match the mock-up", "--name", "big", "--image", join(box.out, "mock-up.png"), "--yes"];
  const run = await cluster.start(...args).done;

  expect(run, run.stderr).toMatchObject({ code: 0, data: { state: "complete" } });
  const sha = (data) => createHash("sha256").update(data).digest("hex");
  expect(box.git("show", "pawl/big:image.sum")).toBe(sha(image));
  expect(box.git("show", "pawl/big:plan.sum")).toBe(sha(plan));
  expect(await box.signal("path")).toContain(cluster.machine("a").top);
  expect(box.files("pawl/big")).toEqual(["image.sum", "pawl.toml", "plan.sum"]);
  const payloads = await payloadsOf(cluster);
  expect(payloads.length).toBeGreaterThan(10);
  expect(Math.max(...payloads.map(({ length }) => length))).toBeLessThan(2000);
});

test("a worker uses its own agent, keys and `copy` files, and no secret reaches Temporal or the remote", async () => {
  const secrets = [
    "coordinator-file-1234",
    "coordinator-key-1234",
    "coordinator-env-1234",
    "worker-key-1234",
    "worker-env-1234",
  ];
  const config = {
    checks: ['grep -q worker-env .env && test -z "$OPENAI_API_KEY" && cat .env'],
    copy: [".env", "logins.txt"],
    agents: { own: { kind: "command", command: ["only-on-workers"] } },
    roles: { default: ["own"], reviewer: [], "final-reviewer": [], gardener: [] },
  };
  const { box, cluster } = setUp({ files: { ".gitignore": ".env\nlogins.txt\n" }, config });
  box.write({
    ".env": "DB_PASSWORD=coordinator-env-1234\n",
    "feature.md": planOf({ lines: ["Use coordinator-key-1234, and see [the logins](logins.txt)."] }),
    "logins.txt": "coordinator-file-1234\n",
  });
  box.env.OPENAI_API_KEY = "coordinator-key-1234";
  const machine = cluster.machine("a");
  machine.write({ ".env": "DB_PASSWORD=worker-env-1234\n" });
  machine.script(
    "only-on-workers",
    `seen="$OPENAI_API_KEY $(cat .env)"; echo "$seen" > "$OUT/seen"; echo "I saw $seen"
     printf '{"summary":"%s"}' "$seen" > "$PAWL_RESULT"; ${BUILD}`,
  );
  await cluster.startWorker("a", { env: { OPENAI_API_KEY: "worker-key-1234" } });

  const run = await cluster.start("run", "feature.md").done;

  expect(run, run.stderr).toMatchObject({ code: 0, data: { steps: [{ proven: true }] } });
  expect(run.stderr).toContain("a has no logins.txt to copy");
  expect(await box.signal("seen")).toBe("worker-key-1234 DB_PASSWORD=worker-env-1234");
  // The parcels' refs are gone, but their objects are still there.
  const objects = box.git("--git-dir", cluster.remote, "cat-file", "--batch-all-objects", "--batch");
  const enclosed = [...objects.matchAll(/"base64":"([^"]*)"/g)].map(([, text]) => Buffer.from(text, "base64"));
  const travelled = [objects, ...enclosed, ...(await payloadsOf(cluster))].join("\n");
  expect(travelled).toContain("I saw [redacted]");
  expect(enclosed.join()).toContain("Use [redacted]");
  for (const secret of secrets) expect(travelled).not.toContain(secret);
});

test("steps that conflict are repaired on a worker, by the agent in its own clone, and the target is merged in", async () => {
  const script = `#!/bin/sh
    echo "$0" >> "$OUT/programs"
    if grep -qs '<<<<<<<' shared; then echo both > shared; exit; fi
    touch "$OUT/$PAWL_STEP"; until [ -e "$OUT/step-1" ] && [ -e "$OUT/step-2" ]; do sleep 0.1; done
    echo "$PAWL_STEP" > shared`;
  const config = {
    agents: { own: { kind: "command", command: ["tools/agent.sh"] } },
    roles: { reviewer: [], "final-reviewer": [], gardener: [] },
  };
  const { box, cluster } = setUp({ files: { "feature.md": planOf([], []), "tools/agent.sh": script }, config });
  const machine = cluster.machine("a");
  chmodSync(join(machine.root, "tools/agent.sh"), 0o755);
  await cluster.startWorker("a", { jobs: 2 });

  const run = await cluster.start("run", "feature.md").done;
  box.commit({ "later.txt": "unpushed\n" });
  const merge = await cluster.start("merge", "feature").done;

  expect(run, run.stderr).toMatchObject({ code: 0 });
  expect(merge, merge.stderr).toMatchObject({ code: 0, data: { merged: true } });
  expect(box.read("shared")).toBe("both\n");
  expect(box.read("later.txt")).toBe("unpushed\n");
  expect((await box.signal("programs")).split("\n")).toEqual(Array(3).fill(join(machine.root, "tools/agent.sh")));
  expect(merge.data.remote_jobs.at(-1)).toMatchObject({ kind: "deliver", place: "a" });
});

test("a setup that fails on a worker, or a hook that it lacks, stops the run and names the worker", async () => {
  const { box, cluster } = setUp({ config: { setup: ['test -e "$OUT/mended" || { echo no compiler; exit 1; }'] } });
  await cluster.startWorker("bare-box");

  const first = await cluster.start("run", "feature.md").done;
  box.write({ mended: "" }, box.out);
  box.script("pre-commit", "true", join(box.root, ".git/hooks"));
  const second = await cluster.start("run", "feature.md").done;

  expect(first).toMatchObject({ code: 1, issues: [{ code: "SETUP_FAILED" }] });
  expect(first.issues[0].message).toMatch(/bare-box[\s\S]*no compiler/);
  expect(second).toMatchObject({ code: 1, issues: [{ code: "HOOKS_MISSING" }] });
  expect(second.issues[0].message).toMatch(/bare-box.*pre-commit/);
  expect(box.calls()).toEqual([]);
  box.script("pre-commit", 'touch "$OUT/hook-ran"', join(cluster.machine("bare-box").root, ".git/hooks"));
  expect(await cluster.start("run", "feature.md").done).toMatchObject({ code: 0, data: { steps: [{ attempts: 1 }] } });
  expect(box.read("hook-ran", box.out)).toBe("");
});

test("a merge is checked while every slot of every worker is taken", async () => {
  const coder = `if [ $PAWL_STEP = step-2 ]; then ${hold("slow")}; fi; ${BUILD}`;
  const files = { "feature.md": planOf([]) };
  const { box, cluster } = setUp({ files, agent: { coder } });
  box.commit({ "other.md": planOf([]).replace("Step 1", "Step 2") });
  await cluster.startWorker("a");
  expect(await cluster.start("run", "feature.md").done).toMatchObject({ code: 0 });
  box.commit({ "later.txt": "so that the merge needs a check\n" });
  const other = cluster.start("run", "other.md");
  const slow = await holder(box, "slow");

  const merge = await cluster.start("merge", "feature").done;

  expect(merge.data.remote_jobs.at(-1)).toMatchObject({ kind: "deliver", status: "done" });
  slow.release();
  await said(other, "landed");
});

test("the built-in agent calls its model with the worker's key, and is paused when the budget is spent", async () => {
  let turn = 0;
  const model = await mockModel(() => call("write", { path: `part-${++turn}.txt`, content: "text" }));
  const price = { input: 1_000_000, output: 1_000_000 };
  const agents = { api: { ...model.settings(), price, max_turns: 100_000 } };
  const { box, cluster } = setUp({ config: { agents, limits: { cost_usd: 1 } } });
  await cluster.startWorker("a", { env: { MODEL_PASS: KEY } });

  const run = await cluster.start("run", "feature.md").done;

  expect(run, run.stderr).toMatchObject({
    code: 3,
    data: { decisions: [{ kind: "budget" }], steps: [{ attempts: 0 }] },
  });
  expect(model.requests[0].headers.authorization).toBe(`Bearer ${KEY}`);
  expect(box.files(box.refs("refs/pawl/work")[0])).toContain("part-1.txt");
});

test("Claude Code on a worker is held to what is left of the budget", async () => {
  const { box, cluster } = setUp({ config: { agents: { claude: { kind: "claude" } }, limits: { cost_usd: 7 } } });
  cluster.machine("a").script("claude", 'echo "$@" > "$OUT/partial"; mv "$OUT/partial" "$OUT/arguments"; sleep 600');
  await cluster.startWorker("a", { env: { ANTHROPIC_API_KEY: KEY } });

  cluster.start("run", "feature.md");

  expect(await box.signal("arguments")).toContain("--max-budget-usd 7 ");
});

test("a roadmap is worked through on workers", async () => {
  const items = ["one", "two"];
  const documents = items.flatMap((slug) => [
    [`todos/${slug}/requirements.md`, `# ${slug}\n`],
    [`todos/${slug}/implementation-plan.md`, planOf([])],
  ]);
  const files = { "todos/roadmap.md": "- [.] one\n- [.] two\n", ...Object.fromEntries(documents) };
  const { box, cluster } = setUp({ files, agent: { coder: 'echo "$MACHINE" > "$PAWL_TASK.txt"' } });
  await cluster.startWorker("a", { jobs: 2 });

  const run = await cluster.start("run", "--all").done;

  expect(run.code, run.stderr).toBe(0);
  expect(box.read("todos/roadmap.md")).toBe("- [x] one\n- [x] two\n");
  expect(items.map((slug) => box.read(`${slug}.txt`))).toEqual(["a\n", "a\n"]);
});

test("a worker pushes no commit that holds its key, and the next coder gets the rest of the work", async () => {
  const coder =
    'if [ $PAWL_ATTEMPT = 1 ]; then echo 1 > kept.txt; echo "$OPENAI_API_KEY" > key.txt; else touch more; fi';
  const { box, cluster } = setUp({ agent: { coder } });
  await cluster.startWorker("a", { env: { OPENAI_API_KEY: "worker-key-1234" } });

  const run = await cluster.start("run", "feature.md").done;

  expect(run.code, run.stderr).toBe(0);
  expect(box.prompt("coder", "step-1", 2)).toContain("holds a secret on line 1 of key.txt");
  expect(box.files("pawl/feature")).toEqual(["feature.md", "kept.txt", "more", "pawl.toml"]);
  expect(box.git("--git-dir", cluster.remote, "cat-file", "--batch-all-objects", "--batch")).not.toContain(
    "worker-key",
  );
  expect(cluster.machine("a").refs("refs/pawl/worker/unsent")).toHaveLength(1);
});

test("no secret reaches the remote from an env file that a worker does not copy", async () => {
  const password = "Hq72-vLm9xTz";
  const config = {
    agents: { own: { kind: "command", command: ["only-on-workers"] } },
    roles: { default: ["own"], reviewer: [], "final-reviewer": [], gardener: [] },
    limits: { attempts: 1 },
  };
  const { box, cluster } = setUp({ files: { "feature.md": planOf([]), ".gitignore": ".env.local\n" }, config });
  const machine = cluster.machine("a");
  machine.write({ ".env.local": `DB_PASSWORD=${password}\n` });
  machine.script("only-on-workers", `echo ${password} > notes.txt; ${BUILD}`);
  await cluster.startWorker("a");

  const run = await cluster.start("run", "feature.md").done;

  expect(run.stdout + run.stderr).toContain("the value of DB_PASSWORD from .env.local");
  expect(box.git("--git-dir", cluster.remote, "cat-file", "--batch-all-objects", "--batch")).not.toContain(password);
});
