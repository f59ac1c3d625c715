import { describe, expect, test } from "vitest";
import { contextFor, goalOf } from "../../src/plan/context.ts";
import { decode } from "../../src/plan/encoding.ts";
import { manualChecksOf } from "../../src/plan/plan.ts";
import { fingerprint, readPlan, tickSteps } from "../../src/plan/read.ts";
import { SAMPLES, unmarked } from "./samples.js";

const read = (...lines) => readPlan(lines.join("\n"));
const edges = ({ steps }) => Object.fromEntries(steps.map(({ anchor, dependsOn }) => [anchor, dependsOn.toSorted()]));
const codes = ({ issues }) => issues.map(({ code, line }) => `${code}:${line}`);
const texts = (items) => items.map(({ text }) => text);
const finish = (text) => tickSteps(text, readPlan(text).steps);

describe.each(Object.entries(SAMPLES))("a %s plan", (format, { text, anchors: [first, second] }) => {
  test("is told from its content", () => {
    const plan = readPlan(text);
    expect({ format: plan.format, issues: plan.issues }).toEqual({ format, issues: [] });
    expect(edges(plan)).toEqual({ [first]: [], [second]: [first] });
  });

  test("takes progress one step at a time, which is never drift", () => {
    const { steps } = readPlan(text);
    const half = tickSteps(text, [steps[0]]);
    const whole = tickSteps(half, [steps[1]]);
    const done = (each) => readPlan(each).steps.map((step) => step.done);
    expect([text, half, whole].map(done)).toEqual([
      [false, false],
      [true, false],
      [true, true],
    ]);
    expect(unmarked(whole)).toBe(unmarked(text));
    expect(fingerprint(whole.replaceAll("\n", "\r\n"))).toBe(fingerprint(text));
    expect(readPlan(whole).steps.map(({ body }) => fingerprint(body))).toEqual(
      steps.map(({ body }) => fingerprint(body)),
    );
    expect(fingerprint(text.replace("Load", "Fetch"))).not.toBe(fingerprint(text));
    expect(tickSteps(text, [{ anchor: first, title: "Another" }])).toBe(text);
  });

  test.each([
    ["CRLF and a BOM", (each) => Buffer.from(`\ufeff${each.replaceAll("\n", "\r\n")}`)],
    ["CR", (each) => Buffer.from(each.replaceAll("\n", "\r"))],
    ["UTF-16", (each) => Buffer.from(`\ufeff${each}`, "utf16le")],
    ["UTF-16BE without a BOM", (each) => Buffer.from(each, "utf16le").swap16()],
    ["non-breaking spaces", (each) => Buffer.from(each.replace(/(?<=^#+|^ *-|\]|\d\.|":) /gm, "\u00a0"))],
  ])("reads the same with %s, and keeps them", (_, save) => {
    const { text: saved, encode } = decode(save(text));
    const shape = (plan) => plan.steps.map(({ body, ...step }) => step);
    expect(shape(readPlan(saved))).toEqual(shape(readPlan(text)));
    expect(Buffer.from(encode(finish(saved)))).toEqual(save(finish(text)));
  });
});

test("Windows-1252 is read as such, and written back", () => {
  const bytes = Buffer.from("## Step 1 \x96 Caf\xe9\n- [ ] \x93Open\x94\n", "latin1");
  const { text, encode } = decode(bytes);
  expect(readPlan(text).steps[0]).toMatchObject({ title: "Café", tasks: [{ text: "“Open”" }] });
  expect(Buffer.from(encode(finish(text))).toString("latin1")).toBe(bytes.toString("latin1").replace("[ ]", "[x]"));
});

describe("boxes", () => {
  test("in fences, in comments and after the last step belong to no step", () => {
    const hidden = ["~~~", "- [ ] a", "~~~", "````md", "```", "## Step 7: No", "```", "````", "<!--", "- [ ] b", "-->"];
    const plan = read("## Step 1: One", "- [ ] real", ...hidden, "## Notes", "- [ ] later");
    expect(plan.steps.map(({ tasks }) => texts(tasks))).toEqual([["real"]]);
    expect(plan.issues).toMatchObject([{ code: "W025", line: 15 }]);
  });

  test("of any bullet, depth or mark count, only x is done, and odd marks are named", () => {
    const plan = read(
      "## Step 1: One",
      "+ [X] a",
      "  * [~] b",
      "      - [-] c",
      "1. [x] d",
      "- [x](link)",
      "- [P] tag",
    );
    expect(plan.steps[0].tasks.map(({ done }) => done)).toEqual([true, false, false, true]);
    expect(plan.issues).toMatchObject([
      { severity: "warning", message: expect.stringContaining("[~] on line 3, [-]") },
      { code: "W026" },
    ]);
  });

  test("are sorted by labels however these are written", () => {
    const lines = ["- [ ] a", "**tests**:", "- [ ] b", "### Checkpoints", "- [ ] c", "**Artifacts:**", "- [ ] d"];
    const [step] = read("## Step 1: One", ...lines).steps;
    expect(step).toMatchObject({ tasks: [{ text: "a" }], tests: [{ text: "b" }], checkpoints: [{ text: "c" }] });
  });

  test("that are manual or optional stay open, and the step still reads as done", () => {
    const text = "## Step 1: One\n- [ ] a\n- [ ]* b\n**Tests:**\n- [ ] Manual: look\n";
    expect(finish(text)).toBe(text.replace("[ ] a", "[x] a"));
    expect(readPlan(finish(text)).steps[0].done).toBe(true);
    expect(manualChecksOf(readPlan(text).steps[0])).toEqual(["Manual: look"]);
    expect(readPlan(finish("## Step 1: One\n**Tests:**\n- [ ] Manual: look\n")).steps[0].done).toBe(true);
  });
});

test.each([
  ["## Step 1: Save ✅", { title: "Save", done: true }],
  ["## ✅ Task 1 — Save", { title: "Save", done: true }],
  ["## [x] Step 1. Save", { title: "Save", done: true }],
  ["## Step 1: Save\n**Status:** Done", { done: true }],
  ["## Step 1: Show a ✅ when done", { done: false }],
  ["## Step 1: Save\n**Status:** Not done", { done: false }],
  ["## Step 1: Save (optional)", { optional: true }],
  ["## Step 1: Save\n**Status:** Deferred", { optional: true }],
  ["## Step 1: Add a flag (optional) to the command", { optional: false }],
  ["- [ ] Add a name field (OPTIONAL)", { optional: true }],
  ["## Step 1: Save\n- [ ] Add a name field (optional)", { optional: false }],
  ["## Step 1: Save\n- status: done\n**Status:** Complete rewrite needed", { done: false }],
  ["\x1b[32m## Step 1: Save\x1b[0m\n\x1b[1m- [x] a", { title: "Save", done: true }],
  ["- [ ] Save\n## Next steps\n1. Tell people\n2. Rest", { title: "Save" }],
  ["### **Step 7a: Save**", { anchor: "step-7a", title: "Save" }],
  ["Step 1: Save\n---\n- [ ] a", { anchor: "step-1" }],
  ['## Step 1: All\n**Commit:** "docs: explain it"', { commit: "docs: explain it" }],
  ['## Step 1: All\n**Commit:** "Save" replaces "Keep"', { commit: '"Save" replaces "Keep"' }],
  ["## Step 1: All\n**Commit:** `N/A (verification only)`", { verifyOnly: true, commit: null }],
  ["- [ ] 1. Checkpoint - Ensure all tests pass", { verifyOnly: true }],
  ["## Task 1: Verify all tests pass", { verifyOnly: true }],
  ["## Task 1: Verify email addresses\n- [ ] Verify the token", { verifyOnly: false }],
  ["## Task 1: Checkpoint storage", { verifyOnly: false }],
])("%j is read as %j", (text, expected) => {
  expect(readPlan(text).steps).toMatchObject([expected]);
});

test.each([
  "1. [ ] Save\n\n2. [ ] Load\n---\n\nThat is all.",
  "1. Save\n   to a file\n\n2. Load\n---\n\nThat is all.",
  "1. Save\n---\nTo a file.\n\n2. Load\n---\nFrom it.",
])("a rule under a numbered line loses no step of %j", (steps) => {
  const titles = readPlan(`# Notes\n\n## Steps\n\n${steps}\n`).steps.map(({ title }) => title.split(" ")[0]);
  expect(titles).toEqual(["Save", "Load"]);
});

describe("dependencies", () => {
  const third = (line) => read("## Step 1: A", "## Step 2: B", "**Depends on:** none", "## Step 3: C", line);

  test.each([
    ["**depends on**: #step-1", ["step-1"]],
    ["Depends on: Steps 1-2", ["step-1", "step-2"]],
    ["- **Dependencies:** 1, 2", ["step-1", "step-2"]],
    ["**Depends on:** [Step 1](#step-1-a) (not step 2).", ["step-1"]],
    ["**Depends on:**\n- step-1\n- Task 2", ["step-1", "step-2"]],
    ["**Depends on:** all previous steps", ["step-1", "step-2"]],
    ["**Depends on:** none (unlike step 2)", []],
    ["", []],
  ])("%j gives %j", (line, expected) => {
    expect(edges(third(line))["step-3"]).toEqual(expected);
    expect(third(line).issues).toEqual([]);
  });

  test("in prose are pointed out, and the step waits for the one before", () => {
    const plan = third("**Depends on:** the new schema");
    expect(edges(plan)["step-3"]).toEqual(["step-2"]);
    expect(codes(plan)).toEqual(["W021:5"]);
  });

  test("reach past a step that is done, in a plan that runs in order", () => {
    expect(edges(read("- [ ] a", "- [x] b", "- [ ] c"))["step-3"]).toContain("step-1");
  });

  test("pass through substeps, and a summary verifies its group", () => {
    const plan = read(
      ...["## Step 1: A", "## Step 2: Container", "**Depends on:** #step-1", "### Step 2.1: B", "### Step 2.2: C"],
      ...["## Step 2 Summary", "**Final Step 2 Checkpoint:**", "- `npm test` passes"],
      ...["## Step 3: Parent", "**Depends on:** #step-2", "- [ ] Finish the substeps", "### Step 3.1: D"],
      ...["## Step 4: E", "**Depends on:** #step-3"],
    );
    expect(edges(plan)).toEqual({
      "step-1": [],
      "step-2-1": ["step-1"],
      "step-2-2": ["step-1"],
      "step-2-summary": ["step-2-1", "step-2-2"],
      "step-3": ["step-2-1", "step-2-2", "step-3-1"],
      "step-3-1": ["step-2-1", "step-2-2"],
      "step-4": ["step-3", "step-3-1"],
    });
    expect(plan.steps[3]).toMatchObject({ verifyOnly: true, checkpoints: [{ command: { run: "npm test" } }] });
    expect(contextFor(plan, plan.steps[1], 1000)).toContain("Container");
  });

  test("from a substep to its parent put the parent first", () => {
    const plan = read("## Step 1: A", "- [ ] a", "### Step 1.1: B", "**Depends on:** #step-1");
    expect(edges(plan)).toEqual({ "step-1": [], "step-1-1": ["step-1"] });
  });

  test("between Spec Kit's phases follow what the plan says of them", () => {
    const phases = [
      "1: Setup",
      "2: Foundational",
      "3: User Story 1",
      "4: User Story 2",
      "5: User Story 3",
      "N: Polish",
    ];
    const plan = read(
      ...phases.map((phase, index) => `## Phase ${phase}\n- [ ] T00${index} Work`),
      "## Dependencies & Execution Order",
      "- **Foundational (Phase 2)**: Depends on Setup completion - BLOCKS all user stories",
      "- **User Stories (Phase 3+)**: All depend on Foundational phase completion",
      "- **User Story 2 (P2)**: Can start after Foundational (Phase 2) - May integrate with US1",
      "- **User Story 3 (P3)**: Depends on US2. No dependency on US1",
      "- **Polish (Final Phase)**: Depends on all desired user stories",
    );
    expect(Object.values(edges(plan)).map((needs) => needs.join().replaceAll("step-", ""))).toEqual([
      "",
      "1",
      "2",
      "2",
      "2,4",
      "1,2,3,4,5",
    ]);
  });

  test("between Spec Kit's phases may be of a range of stories that run side by side", () => {
    const plan = read(
      ...[1, 2, 3, 4].map((story) => `## Phase ${story}: User Story ${story}\n- [ ] T00${story} Work`),
      "## Dependencies",
      "- US1: No dependencies. May be built before or after US2",
      "- US2-US4 (Web UI): Can run in parallel with the docs, after US1",
    );
    expect(Object.values(edges(plan))).toEqual([[], ["step-1"], ["step-1"], ["step-1"]]);
  });

  test("in Kiro follow its waves, and children need no indent", () => {
    const waves = JSON.stringify({ waves: [{ tasks: ["1.1", "2"] }, { tasks: ["3"] }] });
    const tasks = ["- [ ] 1. A", "- [ ] 1.1 a", "- [ ] 2. B", "- [ ] 3. C", "- [ ] 4. Final checkpoint"];
    const plan = read(...tasks, "## Task Dependency Graph", "```json", waves, "```");
    expect(Object.values(edges(plan)).map((needs) => needs.length)).toEqual([0, 0, 2, 3]);
    expect(texts(plan.steps[0].tasks)).toEqual(["1.1 a"]);
  });

  test("in Task Master may name a subtask, and what is cancelled is not built", () => {
    const tasks = [
      { id: "1", title: "A", status: "cancelled" },
      { id: 2, title: "B" },
      { id: 3, dependencies: ["2.1"] },
    ];
    const text = JSON.stringify({ tasks });
    expect(readPlan(text).steps).toMatchObject([{ optional: true }, { dependsOn: [] }, { dependsOn: ["step-2"] }]);
    expect(JSON.parse(tickSteps(text, [{ anchor: "step-2", title: "B" }])).tasks[1].status).toBe("done");
    expect(fingerprint(finish(text))).toBe(fingerprint(text));
  });
});

test.each([
  ["", "E001:1"],
  ["# Notes\n\nJust prose.", "E001:1"],
  ['{"name": "a package"}', "E001:1"],
  ["## Step 1: A {#../x}", "E005:1"],
  ['{"userStories": [{"id": "../x"}]}', "E005:1"],
  ["## Step 1: A\n## Step 1: B", "E006:2"],
  ["# T {#top}\n## Step 1: A\n**Depends on:** #top", "E010:3"],
  ["## Step 1: A\n**Depends on:** #step-1", "E011:1"],
  ['{"id":"a","dependencies":[{"depends_on_id":"a","type":"parent-child"}]}', "E011:1"],
  ["## Step 1: A\n- [x] a\n```js\n## Step 2: B\n- [ ] b", "E020:3"],
  ["## Step 1: A\n- [x] a\n```js\n## Step 2: B\n```js\nb\n```", "E020:3"],
  ['{"tasks": [\n{"id": 1}\n{"id": 2}]}', "E021:3"],
  ['{"id":"a"}\n<<<<<<< HEAD\n{"id":"b"}', "E021:2"],
  ["## Step 1: A\n## Step Two: B", "W024:2"],
  ["## 1. A\n- [ ] a\n## Cleanup\n- [ ] b", "W025:4"],
  ["## Setup\n- [ ] a\n## Phase 2\n### Task 1: B", "W025:2"],
])("%j gives %s", (text, code) => {
  expect(codes(readPlan(text))).toEqual([code]);
});

test("agents get what a step cites and the overview, and little else of a long plan", () => {
  const filler = Array.from({ length: 300 }, (_, index) => `## [D${index + 100}] Choice\n${"word ".repeat(200)}`);
  const plan = read(
    ...["# T", "## Overview", "The aim. See [the design](docs/my%20design.md), ![](ui.png), https://x.test/a.md."],
    ...["## Schema {#schema}", "### Columns", "The columns.", ...filler, "## Acceptance criteria", "It works."],
    ...["## Step 1: A", "**References:** [D250], (#schema)"],
  );
  const context = contextFor(plan, plan.steps[0], 12_000);
  expect(context).toMatch(/The aim.*The columns.*\[D250\]/s);
  expect(context.length).toBeLessThan(1500);
  expect(goalOf(plan, 1000)).toMatch(/The aim.*It works/s);
  expect(plan.documents).toEqual([
    "spec.md",
    "requirements.md",
    "design.md",
    "proposal.md",
    "docs/my design.md",
    "ui.png",
  ]);
});
