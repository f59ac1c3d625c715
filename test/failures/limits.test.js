import { expect, test } from "vitest";
import { planOf, sandbox, until } from "../support/sandbox.js";

const ONE_STEP = { "feature.md": planOf([]) };
const limitedFor = (ms) =>
  `result "{\\"unavailable_until\\":\\"$(node -p 'new Date(Date.now() + ${ms}).toISOString()')\\"}"`;
const HOUR = 3_600_000;

test("the stored limit stops a step that never passes, across restarts, and other steps finish", async () => {
  const coder = `[ "$PAWL_STEP" != step-1 ] || { echo "$PAWL_ATTEMPT" > bad; [ "$PAWL_ATTEMPT" != 2 ] || [ -e "$OUT/killed" ] || { touch "$OUT/killed"; kill -9 $PPID; }; }; touch "$PAWL_STEP.txt"`;
  const box = sandbox({
    files: { "feature.md": planOf([], [1], []) },
    config: { checks: ["! cat bad"], limits: { attempts: 3 } },
    agent: { coder },
  });
  const attempts = () =>
    box
      .calls("coder")
      .filter(({ step }) => step === "step-1")
      .map(({ attempt }) => attempt);

  expect((await box.pawl("run", "feature.md")).signal).toBe("SIGKILL");
  await box.pawl("run", "feature.md");
  const run = await box.json("run", "feature.md");

  expect(run.code).toBe(3);
  expect(attempts()).toEqual([1, 2, 2, 3]);
  expect(run.data.steps.map(({ status }) => status)).toEqual(["waiting", "pending", "completed"]);

  await box.pawl("retry", "feature", "look at the fixture");
  await box.pawl("run", "feature.md");
  expect(attempts()).toEqual([1, 2, 2, 3, 4, 5, 6]);
  expect(box.prompt("coder", "step-1", 4)).toContain("look at the fixture");
});

test.each([
  ["goes back to a tree that it has tried", "echo $((PAWL_ATTEMPT % 2)) > bad", "! cat bad", /same tree/],
  ["fails the same way each time", 'echo "$PAWL_ATTEMPT" > bad', "test ! -e bad", /the same way/],
])("a coder that %s gives way to the next, and then a person is asked", async (_, coder, check, message) => {
  const box = sandbox({ files: ONE_STEP, config: { checks: [check], limits: { attempts: 50 } } });
  box.configure({ agents: { first: box.agent({ coder }, "first"), second: box.agent({ coder }, "second") } });

  const { data } = await box.json("run", "feature.md");

  const agents = box.calls("coder").map(({ agent }) => agent);
  expect([...new Set(agents)]).toEqual(["first", "second"]);
  expect(agents.length).toBeLessThanOrEqual(10);
  expect(data.decisions[0].message).toMatch(message);
});

test("with default settings, spending pauses the task until a person renews the budget", async () => {
  const coder = `touch "$PAWL_STEP.txt"; result '{"usage":{"input_tokens":10,"output_tokens":5,"cost_usd":30}}'`;
  const box = sandbox({
    files: { "feature.md": planOf([], [1], [2]) },
    config: { checks: ["true"] },
    agent: { coder },
  });

  await box.pawl("run", "feature.md");
  const paused = await box.json("run", "feature.md");
  expect(paused).toMatchObject({
    code: 3,
    data: { usage: { input_tokens: 20, output_tokens: 10, cost_usd: 60 }, decisions: [{ step: null, kind: "budget" }] },
  });
  expect((await box.pawl("approve", "feature")).code).toBe(1);
  expect((await box.pawl("status", "feature")).stdout).toMatch(/step-1 .* checked, \$30\.00/);
  const { jobs } = (await box.json("log", "feature", "--step", "step-1")).data;
  expect(jobs[0]).toMatchObject({ kind: "coder", usage: { input_tokens: 10, output_tokens: 5, cost_usd: 30 } });

  await box.pawl("retry", "feature");
  expect((await box.json("run", "feature.md")).data).toMatchObject({ state: "complete", usage: { cost_usd: 90 } });
});

test("use at an unknown price is bounded by tokens, and raising the limit lifts the pause", async () => {
  const coder = `touch "$PAWL_STEP.txt"; result '{"usage":{"input_tokens":900,"output_tokens":200}}'`;
  const box = sandbox({ files: ONE_STEP, config: { checks: ["true"], limits: { tokens: 1000 } }, agent: { coder } });

  const paused = await box.pawl("run", "feature.md");
  expect({ code: paused.code, stdout: paused.stdout }).toEqual({
    code: 3,
    stdout: expect.stringMatching(/an unknown price[\s\S]*limits.tokens/),
  });

  box.configure({ limits: { tokens: 5000 } });
  expect((await box.json("run", "feature.md")).data).toMatchObject({ state: "complete", decisions: [] });
});

test.each([
  ["agent", { checks: ["true"] }, { coder: "sleep 600" }, /ran out of time/],
  ["check", { checks: ["test ! -e step-1.txt || sleep 600"] }, {}, /timed out/],
])("a hanging %s is stopped by job_minutes", async (_, config, agent, cause) => {
  const box = sandbox({ files: ONE_STEP, config: { ...config, limits: { job_minutes: 0.05, attempts: 1 } }, agent });
  expect(await box.pawl("run", "feature.md")).toMatchObject({ code: 3, stdout: expect.stringMatching(cause) });
});

test("at a usage limit the next agent carries on from the work so far, and no attempt is spent", async () => {
  const box = sandbox({ files: { "feature.md": planOf([], [1]) }, config: { checks: ["true"] } });
  box.configure({
    agents: {
      first: box.agent({ coder: `touch begun.txt; ${limitedFor(HOUR)}; exit 1` }, "first"),
      second: box.agent({}, "second"),
    },
  });

  const { data } = await box.json("run", "feature.md");

  expect(data.steps).toMatchObject([{ attempts: 1 }, { attempts: 1 }]);
  expect(box.calls().filter(({ agent }) => agent === "first")).toHaveLength(1);
  expect(box.files("pawl/feature")).toContain("begun.txt");
  expect((await box.json("agents", "first")).data.agents).toMatchObject([
    { available: false, unavailable_until: expect.any(String) },
  ]);
});

test("with every agent out Pawl says until when and waits, and the wait survives a restart", async () => {
  const box = sandbox({ files: ONE_STEP, config: { checks: ["true"] }, agent: { coder: limitedFor(HOUR) } });
  const first = box.start(["run", "feature.md"]);
  await until(() => /waiting until \d{4}-/.test(first.streams.stderr));
  first.child.kill("SIGKILL");
  await first.done;
  box.agent({});

  const second = box.start(["run", "feature.md", "--json"]);
  await until(() => /waiting until \d{4}-/.test(second.streams.stderr));
  expect(box.calls()).toHaveLength(1);
  await box.pawl("agents", "stand-in", "--available");

  expect((await second.done).data).toMatchObject({ state: "complete", steps: [{ attempts: 1 }] });
});

test("a wait beyond wait_hours asks a person", async () => {
  const box = sandbox({ files: ONE_STEP, config: { checks: ["true"] }, agent: { coder: limitedFor(100 * HOUR) } });

  expect(await box.json("run", "feature.md")).toMatchObject({
    code: 3,
    data: { steps: [{ attempts: 0 }], decisions: [{ message: expect.stringContaining("wait_hours") }] },
  });

  box.agent({});
  await box.pawl("retry", "feature");
  expect((await box.pawl("run", "feature.md")).code).toBe(0);
});

test("a successful step about rate limits causes no back-off", async () => {
  const coder = `echo "HTTP 429: usage limit reached, resets 3pm" | tee limiter.txt >&2; result '{"summary":"You have hit your usage limit (429)"}'`;
  const box = sandbox({ files: ONE_STEP, config: { checks: ["true"] }, agent: { coder }, tools: ["tee"] });

  expect((await box.pawl("run", "feature.md")).code).toBe(0);
  expect((await box.json("agents", "stand-in")).data.agents).toMatchObject([{ available: true }]);
});

test("by default a change is reviewed by an agent that did not write it, unless the user gives an order", async () => {
  const box = sandbox({ files: { "a.md": planOf([]), "b.md": planOf([]) }, config: { checks: ["true"] } });
  box.configure({ agents: { first: box.agent({}, "first"), second: box.agent({}, "second") } });
  await box.pawl("run", "a.md");
  box.configure({ roles: { reviewer: ["first", "second"], gardener: [], "final-reviewer": [] } });
  await box.pawl("run", "b.md");

  expect(box.calls().map(({ agent, role }) => `${role} ${agent}`)).toEqual([
    "coder first",
    "reviewer second",
    "final-reviewer first",
    "gardener first",
    "coder first",
    "reviewer first",
  ]);
});
