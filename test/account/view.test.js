import { expect, test } from "vitest";
import { connect, honestly } from "../mcp/support.js";
import { planOf, project, sandbox, until } from "../support/sandbox.js";
import { heldUntil, resultOf } from "../views/scenario.js";
import { boardOf } from "./support.js";

const checkpoint = (text) => ({ lines: ["**Checkpoint:**", `- [ ] ${text}`] });

test("what is broken, not built, only judged, noted or weak comes before the steps, on every face", async () => {
  const steps = planOf(
    checkpoint("`test ! -e step-2.txt` passes"),
    { after: [1], ...checkpoint("`grep -q step-2 step-2.txt` passes") },
    [],
  );
  const reviewer = resultOf({ verdict: "approve", findings: ["Mind the cache."] });
  const box = sandbox({
    files: { "feature.md": `${steps}\n## Acceptance criteria\n\n- [ ] It reads well\n` },
    config: { checks: ["true"] },
    agent: { reviewer },
  });

  const { stdout } = await box.pawl("run", "feature.md", "--skip", "3");

  const { data } = await box.json("report", "feature");
  const { call } = await connect(box);
  expect(data.caveats.filter(({ kind }) => !["unconfined", "unseen"].includes(kind))).toMatchObject([
    { kind: "broken", step: "step-1" },
    { kind: "not-built", step: "step-3" },
    { kind: "judged", step: null, text: "It reads well" },
    { kind: "noted", step: "step-1" },
    { kind: "noted", step: "step-2" },
    { kind: "weak", step: "step-2" },
  ]);
  expect((await box.pawl("status")).stdout).toContain("steps, 1 broken");
  expect(await (await boardOf(box)).home()).toContain("Complete, but broken");
  expect(box.read(data.file, "/")).toMatch(
    />judged<.*It reads well.*Broken.*Not built.*Mind the cache.*Weak evidence.*id="steps"/s,
  );
  for (const shown of [stdout, (await call("get_status", { task: "feature" })).text]) {
    expect(shown).toMatch(/Broken.*Not built.*Only judged.*It reads well.*Mind the cache.*Weak evidence/s);
    expect(shown).not.toMatch(/steps? proven|Proven/);
  }
  expect(stdout).toMatch(/Weak evidence.*✗ +step-1 .* broken.*step-2 .* weakly tested/s);
});

test.each([
  ['equal(typeof lib.mul, "function")', true],
  ['ok("mul" in lib)', true],
  ["ok(lib.mul)", true],
  ["ok(lib.mul instanceof Object)", false],
  ["throws(() => lib.mul(), /TODO/)", true],
  ['equal(lib.name, "maths")', false],
  ["equal(lib.isNew, true)", false],
  ["equal(lib.add(1, 1), 2)", false],
])("the test %s of a stub is weak evidence: %s", async (assertion, isWeak) => {
  const box = sandbox({ files: { "lib.js": "exports.add = () => 0;\n" }, config: { checks: ["node --test"] } });
  box.write({
    "lib.js":
      'exports.add = (a, b) => a + b;\nexports.name = "maths";\nexports.isNew = true;\nexports.mul = () => { throw new Error("TODO"); };\n',
    "lib.test.js": `const lib = require("./lib.js");\nconst assert = require("node:assert");\nconst test = require("node:test");\ntest("works", () => { assert.${assertion}; });\n`,
  });

  const { stdout } = await box.pawl("prove");

  expect(stdout).toContain("`works` fails without this change");
  expect(stdout.includes("only because a name is missing")).toBe(isWeak);
});

test("a task whose run was killed is stopped, and one that waits for a usage limit says so", async () => {
  const box = project({ coder: `touch "$OUT/began"; ${heldUntil("go")}` });
  const first = box.start(["run", "feature.md"]);
  await box.signal("began");
  first.child.kill("SIGKILL");
  await first.done;
  expect((await box.pawl("status", "feature")).stdout).toMatch(/^feature is stopped.*step-1 .* stopped/s);
  expect((await box.pawl("status")).stdout).toMatch(/^feature +stopped/);

  await box.pawl("agents", "stand-in", "--unavailable", "2h");
  box.start(["run", "feature"]);

  await until(async () => (await box.json("status", "feature")).data.standing === "waiting");
  expect((await box.pawl("status", "feature")).stdout).toMatch(/^feature waits until.*step-1 .* waits for an agent/s);
  expect((await box.pawl("status")).stdout).toMatch(/^feature +waiting/);
});

test("a patch that is too large leaves whole files out, and names them", async () => {
  const box = project({
    coder: `yes "$(seq -s ' ' 30)" | head -c 34000000 > a-huge.txt; echo small > z-small.txt`,
    config: { proof: false },
  });
  await box.pawl("run", "feature.md");

  const { stdout, stderr } = await box.pawl("diff", "feature");

  expect(stdout).toContain("+small");
  expect(stderr).toContain("leaves out a-huge.txt");
  expect(box.prompt("reviewer", "step-1")).toMatch(/\+small.*too much to show here.*a-huge\.txt/s);
});

test("a calling agent takes a sentence to a merge with two jobs", async () => {
  const box = sandbox({ config: { checks: ["true"] } });
  const { call } = await connect(box);
  const { task } = await call("start_run", { goal: "Add a greeting", quick: true, merge: true, by_caller: true });
  const roles = [];

  for (let reply = await call("next_work", { slug: task }); reply.status !== "COMPLETE"; ) {
    expect(reply.isError, reply.text).toBe(false);
    if (reply.job) roles.push(reply.job.role);
    if (reply.job) await call("mark_phase", { job: reply.job.id, result: honestly(reply.job) });
    reply = await call("next_work", { slug: task });
  }

  expect(roles).toEqual(["coder", "reviewer"]);
  expect(box.landed("main")).toEqual(["step-1"]);
});

test("lines that no test runs are those of the finished code, after a revision too", async () => {
  const box = project({
    files: { "package.json": '{"type":"module"}' },
    config: { checks: ["node --test"] },
    coder: 'cp "$OUT"/sign*.js .',
  });
  const source =
    "export function sign(n) {\n  if (n < 0) {\n    return -1;\n  }\n  if (n > 0) {\n    return 1;\n  }\n}\n";
  const testing = (...numbers) => ({
    "sign.js": source,
    "sign.test.js": `import { test } from "node:test"; import assert from "node:assert"; import { sign } from "./sign.js";
      ${numbers.map((n) => `test("of ${n}", () => assert.equal(sign(${n}), ${n || undefined}));`).join("\n")}`,
  });
  const untestedAfter = async (numbers, ...command) => {
    box.write(testing(...numbers), box.out);
    await box.pawl(...command);
    const { data } = await box.json("run", "feature.md");
    return data.caveats.map(({ text }) => text).filter((text) => text.includes("no test runs"));
  };

  expect(await untestedAfter([0], "run", "feature.md")).toEqual(["has lines 3, 6 of sign.js, which no test runs"]);
  expect(await untestedAfter([0, 1], "revise", "feature", "Test 1")).toEqual([
    "The change has line 3 of sign.js, which no test runs",
  ]);
  expect(await untestedAfter([0, 1, -1], "revise", "feature", "Test -1")).toEqual([]);
});

test("a line that a later step leaves without a test is said", async () => {
  const tests = (body) =>
    `import { test } from "node:test"; import * as lib from "./lib.js"; test("a", () => { ${body} });`;
  const box = project({
    plan: planOf([], [1]),
    files: { "package.json": '{"type":"module"}' },
    config: { checks: ["node --test"] },
    coder: 'cp "$OUT/$PAWL_STEP"/* .',
  });
  const lib = (call) => `function round(n) {\n  return n | 0;\n}\nexport const total = (n) => ${call};\n`;
  box.write(
    { "step-1/lib.js": lib("round(n)"), "step-1/lib.test.js": tests("lib.total(1)"), "step-2/lib.js": lib("n") },
    box.out,
  );

  const { data } = await box.json("run", "feature.md");

  expect(data.caveats.map(({ text }) => text).join()).toMatch(/lines? (?:1-)?2 of lib.js, which no test runs/);
});
