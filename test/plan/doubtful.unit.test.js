import { describe, expect, test } from "vitest";
import { oneStepPlan } from "../../src/plan/one-step.ts";
import { fingerprint, readPlan, tickSteps } from "../../src/plan/read.ts";

const read = (...lines) => readPlan(lines.join("\n"));
const titles = ({ steps }) =>
  steps.map(({ title, done, optional }) => `${title}${done ? " (done)" : ""}${optional ? " (not built)" : ""}`);
const said = ({ issues }) => issues.map(({ code, message }) => `${code} ${message}`);
const PHASES = ["## Phase 1: Save", "## Phase 2: Load"];

test.each([
  [
    "remarks on titles",
    ["## Phase 1: Save `[done]`", "## Phase 2: Load (Done ✅)", "## Phase 3: Sync — Deferred"],
    ["Save (done)", "Load (done)", "Sync — Deferred (not built)"],
  ],
  [
    "what is said of the section around a step",
    [
      ...["## Phase 1: Files ✅", "### Task 1: Save", "## 2. Steps", "### Task 2: Load"],
      ...["## Future work", "### Task 3: Sync"],
    ],
    ["Save (done)", "Load", "Sync (not built)"],
  ],
  ["phases with a letter and a dash", ["## Phase A — Save", "## Phase B — Load"], ["Save", "Load"]],
  ["steps, beside their order", [...PHASES, "## Build order"], ["Save", "Load"]],
])("there is no doubt about %s", (_, lines, wanted) => {
  const plan = read("# Notes", ...lines);

  expect({ titles: titles(plan), said: said(plan) }).toEqual({ titles: wanted, said: [] });
});

test.each([
  ["front matter", ["---", "status: done", "---", "# Notes", ...PHASES], 2],
  ["a status in free words", ["# Notes", "> **Status:** all of it shipped in May", ...PHASES], 2],
  ["a section on progress", ["# Notes", ...PHASES, "## Progress", "Saving is finished."], 5],
  ["a banner", ["# Notes", "> **ARCHIVED** on 3 May", ...PHASES], 2],
  ["a box of an open step", ["## Step 1: Save", "- [x] Open", "- [ ] Write"], 2],
  ["another language", ["## Fase 1: Save", "Estado: **completada**", "## Fase 2: Load"], 2],
  ["a list of finished tasks", ["## Completed Tasks", "1. Save", "## Remaining Tasks", "1. Load"], 1],
  ["a verdict", ["# Notes", "**Status:** Rejected", ...PHASES], 2],
  ["a table of the steps", ["# Notes", "| Phase 2 | Loading | ✅ |", ...PHASES], 2],
  ["a remark on a title", ["## Step 1: Save (merged 3 May)"], 1],
  ["the title above the steps", ["# Notes", "## Completed", "### Step 1: Save"], 2],
  ["a table in a step", ["## Step 1: Save", "| Status | done |"], 2],
  ["the parts of a step", ["## Phase 1: Save", "### [x] Open", "### [x] Write", "## Phase 2: Load"], 2],
  ["a step's own words", ["## Step 1: Save", "Already implemented in May.", "## Step 2: Load"], 2],
  ...[
    "This was done last week.",
    "**Update (Dec 3):** landed in #88.",
    "> Do NOT do this yet.",
    "Skip this step.",
    "Already in main.",
    "**Skip**, covered above.",
    "Wait until legal signs off.",
  ].map((remark) => [remark, ["## Step 1: Save", remark, "- [ ] Write", "## Step 2: Load"], 2]),
  ["a picture's short name", ["## Step 1: Save :white_check_mark:", "## Step 2: Load"], 1],
  ["a remark on an item", ["## Steps", "1. Save the file - done", "2. Load the file"], 2],
  ["a line through a box", ["- [ ] Save", "- [ ] ~~Cache it~~ not needed any more"], 2],
  ["pictures after the titles", ["## Step 1: Save 🟢", "## Step 2: Load 🔴"], 1],
  ["an arrow", ["## Step 1: Save", "## Step 2: Load <-- we are here"], 2],
  ["a pointer to a pull request", ["## Step 1: Save", "Converted in PR #412.", "## Step 2: Load"], 2],
  ["a pointer in a title", ["## Step 1: Save (PR #412)", "## Step 2: Load"], 1],
  ["a pointer in a box", ["- [ ] Load", "- [ ] Save, see commit 3f9a1c7"], 2],
  ["a closing note", [...PHASES, "## Notes", "Phases 1 and 2 are already on main."], 4],
  ["the middle of a note", [...PHASES, "## Notes", "Ada finished phase 1 on Monday."], 4],
  ["a remark that denies", ["## Step 1: Save", "## Step 2: Sync (v2, not in this PR)"], 2],
  ...["Optional Enhancements", "Completed Work", "Deferred items for v2", "Stretch goals"].map((title) => [
    `a tool's group called ${title}`,
    ["## 1. Save", "- [ ] 1.1 Write", `## 2. ${title}`, "- [ ] 2.1 Cache"],
    3,
  ]),
  ...[
    "### Deferred to a later milestone",
    "### Already done\n#### API\n**Backend:**",
    "**Out of scope:**",
    "### Export ✅",
    "- [ ] T003 [FUTURE] Add a cache",
    "- [ ] T003 Add a cache (deferred to M2, as it is slow)",
    "- [ ] T003 Add a cache, DEFERRED to v2",
    "- [ ] T003 Export (❌ DEFERRED - needs hardware)",
    "### Export - done",
    "### Export (obsolete)",
    "### Export ⚠️ OBSOLETE",
    "- [ ] ~~T003 Export~~",
  ].map((title) => [
    `${title} within a tool's phase`,
    ["## Phase 1: Setup", "- [ ] T001 Write", title, "- [ ] T002 Cache"],
    3,
  ]),
  [
    "a status between a tool's phases",
    ["## Phase 1: Save", "- [ ] T001 Write", "## Findings", "**Status:** T001 DONE"],
    4,
  ],
  ["the criteria", [...PHASES, "## Success criteria", "- [x] It is kept", "- [x] It is fast"], 4],
])("progress that is recorded only in %s is a doubt, and marks no step", (_, lines, line) => {
  const { steps, issues, certain } = read(...lines);

  expect(certain).toBe(false);
  expect(steps.filter(({ done }) => done)).toEqual([]);
  expect(issues).toMatchObject([{ code: "W026", line, message: expect.stringContaining("done or dropped") }]);
});

test.each(["Show ✅", "Add a name (optional)", "Reply\n**Status:** ✅ Approved"])(
  "the title %j above open boxes is a doubt",
  (title) => {
    expect(said(read(`## Step 1: ${title}`, "- [ ] Write", "## Step 2: Load"))).toEqual([
      expect.stringMatching(/open boxes/),
    ]);
  },
);

test.each([
  ["headings that repeat a box's number", ["## Group 1: Save", "- [ ] **1.1** Open", "## Details", "### 1.1: Add it"]],
  ["a tool's format, half done", ["## 1. Mark as done", "- [x] 1.1 Open", "- [ ] 1.2 Write"]],
  ["Spec Kit's own remark", ["## Phase 1: Save", "### Tests (OPTIONAL - only if tests requested) ⚠️", "- [ ] T001 Try"]],
  ["Spec Kit's own warning", ["## Phase 3.2: Tests First (TDD) ⚠️ MUST COMPLETE BEFORE 3.3", "- [ ] T001 Try"]],
  ["a state's name in a box", ["## Phase 1: Save", "- [ ] T001 Add a CANCELLED state, as `Status.CANCELLED`"]],
  ["the planner's form", ["## Step 1: Mark a note as done {#step-1}", "**Depends on:** none", "- [ ] Write"]],
  ["lists that describe the work", ["# Notes", "- By Ada", "## Tasks", "- [ ] Save", "## Notes", "- It is slow"]],
  ["prose beside a list of tasks", ["# Notes", "## Storage", "Notes are files.", "## Tasks", "- [ ] Save"]],
  ["prose that is background", ["# Notes", "## Context", "Notes are files.", "## Storage", "- [ ] Save"]],
  ["a note that points to a step", [...PHASES, "## Notes", "See phase 2 for the format."]],
  ["advice after the steps", [...PHASES, "## Rollback", "- Remove the table", "## Notes", "Make it fast."]],
  ["steps in order that name each other", ["## Step 1: Save", "## Step 2: Load", "Read what step 1 wrote."]],
  ["prose about the feature", ["## Step 1: Save", "Ignore notes that already exist.", "## Step 2: Load"]],
  ["a goal as one step", [oneStepPlan("Show the archived notes as done")]],
  ["steps that are done, before open ones", ["## Step 1: Save ✅", "- [x] Write", "## Step 2: Load", "- [ ] Read"]],
])("a plan with %s is certain", (_, lines) => {
  expect(read(...lines)).toMatchObject({ certain: true, issues: [] });
});

test("Pawl's own marks raise no doubt, and are no edit", () => {
  const text = "# Notes\n## Step 1: Save\n> **Status:** pending\n- [ ] Open\n- [ ] Write\n## Step 2: Load\n";

  const written = tickSteps(text, readPlan(text).steps);

  expect(said(readPlan(written))).toEqual([]);
  expect(fingerprint(written)).toBe(fingerprint(text));
});

test.each([
  [
    "a phase holds no steps",
    ["## Phase 1: Files", "### Task 1: Save", "## Phase 2: Search"],
    /"Phase 2: Search" could be/,
  ],
  ["a phase is put off", ["## Phase 1: Save", "## Phase 2: Out of scope", "- [ ] Sync"], /may not be work/],
  ["a section has no boxes", ["## Backend", "- [ ] Save", "## Frontend", "- Add a form"], /"- Add a form" could be/],
  ["the first section has no boxes", ["## Frontend", "- Add a form", "## Backend", "- [ ] Save"], /a form" could be/],
  [
    "a section beside the boxes is prose",
    ["## The model", "- [ ] Save", "## Require login", "Wrap each route."],
    /"Require login" could be/,
  ],
  [
    "a section among the tasks is prose",
    ["## Implementation", "### The model", "- [ ] Save", "### Require login", "Wrap each route."],
    /"Require login" could be/,
  ],
  [
    "no step has a digit, and one has no boxes",
    ["## Step One: Save", "- [ ] Write", "## Step Two: Require login", "Wrap each route."],
    /"Step Two: Require login" could be/,
  ],
  ["a step in words follows phases", [...PHASES, "## Step Three: Login"], /"Step Three: Login" could be/],
  ["a second list follows", ["- [ ] Save", "", "We also need to:", "* add a form"], /add a form" could be/],
  ["a step has no number", [...PHASES, "## Final phase: Polish"], /"Final phase: Polish" could be/],
  ["a step has a word for its number", [...PHASES, "## Finally: Require login"], /"Finally: Require login" could be/],
  ["a step is no heading", [...PHASES, "Phase 3: Require login", "## Phase 4: Sync"], /"Phase 3: Require login" could/],
  ["an item among boxes has none", ["- [ ] Save", "- Sort", "- [ ] Load"], /"- Sort" could be/],
  ["a box is a picture", ["- [ ] Save", "☐ Sort"], /"☐ Sort" could be/],
  ["a ticked box holds an open one", ["- [x] Search", "  - [ ] Match loosely", "- [ ] Load"], /has open boxes/],
  ["a paragraph holds a step's command", ["## Step 1: Save", "### Verification", "Run `npm test`."], /^W022/],
  ["an order follows the steps", [...PHASES, "## Update the guide"], /"Update the guide" could be/],
  ["a last section lists orders", [...PHASES, "## Cleanup", "- Remove the old exporter"], /"Cleanup" could be/],
  ["a last section gives an order", [...PHASES, "## Finally", "Update the guide."], /"Finally" could be/],
  [
    "only some dependencies can be read",
    [...PHASES, "**Depends on:** Phase 1", "## Phase 3: Sync", "**Requires:** Phase 2"],
    /step-3 would not wait/,
  ],
  ["a few boxes follow the steps", ["## Step 1: Save", "## Cleanup", "- [ ] Drop the cache"], /^W025/],
  ["a closing list of tests is no criteria", ["## Step 1: Save", "## Tests", "- [ ] Add one for saving"], /^W025/],
  ["a series may count things", ["## Screen 1: List", "## Screen 2: Editor"], /chapters/],
  [
    "chapters have boxes",
    ["## 1. Goals and limits", "## 2. Design", "- [ ] Save", "## 3. Testing", "- [ ] Try"],
    /chapters/,
  ],
  ["findings are numbered too", ["## Faults", "### 1. Slow", "## Remedy", "### 1. Add an index"], /twice/],
  ["phases come twice", ["## Dates", "### Phase 1: May", "## Work", "### Phase 1: Save", "### Phase 2: Load"], /twice/],
  ["a list belongs to one section", ["## Saving", "**Steps:**", "1. Open the file", "## Loading"], /only a part/],
  ["some boxes only check", ["## Work", "- [ ] Save", "## Manual checks", "- [ ] Try it"], /"Manual checks" may not/],
  ["the steps undo the work", ["Save.", "Load.", "Sync.", "## Rollback", "### Step 1: Revert"], /"Rollback" may not/],
  ["every step is for later", ["## Future work", "### Step 1: Sync"], /not to be built/],
  ["a step's title puts it off", ["## Phase 1: Save", "## Phase 2: Future", "- [ ] Sync"], /"Phase 2: Future" may not/],
  ["a step is only an idea", ["## Step 1: Save", "## Step 2: Ideas for later"], /Ideas for later" may not/],
  ["a tick is one picture of several", ["## 🔧 Phase 1: Save", "## ✅ Phase 2: Test"], /ornament/],
])("it is said when %s", (_, lines, wanted) => {
  expect(said(read("# Notes", ...lines))).toEqual([expect.stringMatching(wanted)]);
});

describe("in Kiro's format", () => {
  const kiro = (...lines) => read("# Implementation Plan", "- [ ] 1. Save", "  - _Requirements: 1.1_", ...lines);

  test("a legend of boxes that have no number is a doubt", () => {
    const plan = read("## Marks", "- [ ] Pending", "- [~] Future", "## Work", "- [x] 1. A", "- [x] 2. B", "- [x] 3. C");
    expect(plan).toMatchObject({ format: "kiro", certain: false });
  });

  test("a ticked step with an open part is a doubt", () => {
    expect(kiro("- [x] 2. Load", "  - [ ] 2.1 Read")).toMatchObject({ format: "kiro", certain: false });
  });

  test("boxes under Validation Criteria are criteria", () => {
    expect(kiro("## Validation Criteria", "- [ ] It is fast")).toMatchObject({
      criteria: [{ text: "It is fast" }],
      issues: [],
    });
  });

  test("an open step whose parts are all ticked is a doubt", () => {
    expect(kiro("- [ ] 2. Load", "  - [x] 2.1 Read")).toMatchObject({ format: "kiro", certain: false });
  });

  test.each([
    ["Ensure all tests pass", true],
    ["Generate the manual", false],
  ])("a checkpoint that says %j only verifies: %s", (bullet, verifyOnly) => {
    expect(kiro("- [ ] 2. Final checkpoint - Finish", `  - ${bullet}`).steps[1]).toMatchObject({ verifyOnly });
  });
});

test("a GSD task that an unclosed fence hides is a doubt", () => {
  const task = (name) => `<task>\n<name>${name}</name>\n<action>\n\`\`\`js\na()\n\`\`\`</action>\n</task>`;
  expect(read("<tasks>", task("Save"), task("Load"), "</tasks>")).toMatchObject({ format: "gsd", certain: false });
});

test("a story's reviewer's boxes are no steps and no doubt, and are said to be left", () => {
  const plan = read("# Notes", "## Tasks / Subtasks", "- [ ] Save", "## QA Results", "- [ ] Ask the owner");
  expect({ ...plan, titles: titles(plan) }).toMatchObject({
    titles: ["Save"],
    certain: true,
    issues: [{ code: "W028" }],
  });
});

test.each([
  [" - SKIPPED", { certain: true, steps: [{ optional: true }] }],
  [" - DONE", { certain: false }],
  [" ✅", { certain: false }],
])("a tool's open box that ends in %j is not built unasked", (remark, wanted) => {
  expect(read("# Tasks", "## Phase 1: Setup", `- [ ] T001 Add the demo${remark}`)).toMatchObject({
    format: "speckit",
    ...wanted,
  });
});

describe.each([
  ["Spec Kit's", (text) => ["# Tasks", "## Phase 1: Setup", `- [ ] T001 ${text}`]],
  ["Kiro's", (text) => ["# Implementation Plan", `- [ ] 1. ${text}`, "  - _Requirements: 1.1_"]],
  ["a free", (text) => ["# Notes", "## Phase 1: Save", `- [ ] ${text}`, "## Phase 2: Load", "- [ ] Read"]],
])("in %s format", (_, planWith) => {
  test.each(["OPTIONAL field, 40 letters", "DEFERRED to v2", "SKIPPED: in use", "CANCELLED orders are hidden"])(
    "a box that ends in '- %s' is kept, with a doubt",
    (remark) => {
      const plan = read(...planWith(`Add it - ${remark}`));
      expect(plan.steps[0].optional).toBe(false);
      expect(said(plan)).toEqual([expect.stringMatching(/done or dropped/)]);
    },
  );
});

test("Spec Kit's stories run in order if the plan says so in prose", () => {
  const phases = ["Setup", "User Story 1", "User Story 2"].map(
    (title, at) => `## Phase ${at + 1}: ${title}\n- [ ] T00${at} Do it`,
  );
  const needs = (...more) =>
    read(...phases, "## Dependencies", "- All user stories depend on Phase 1.", ...more).steps[2].dependsOn;

  expect([needs(), needs("- Build US1 and US2 sequentially, in that order.")]).toEqual([["step-1"], ["step-2"]]);
});

describe.each([
  ["a free plan", []],
  ["a tool's plan", ["> **For agentic workers:** REQUIRED SUB-SKILL: Use superpowers:executing-plans"]],
])("in %s, a phase means the same at the title's level as below it", (_, banner) => {
  const phased = (hashes, remark, title = ["# Notes", ...banner]) =>
    read(
      ...title,
      ...[`${hashes} Phase 1: Files${remark}`, "### Task 1: Save", "- [ ] **Step 1: Write**"],
      ...[`${hashes} Phase 2: Cloud`, "### Task 2: Sync", "- [ ] **Step 1: Send**"],
    );
  const wouldBuildFirst = ({ certain, steps: [first] }) => certain && !first.done && !first.optional;

  test.each([" (optional)", " (cancelled)", " (done)", " (out of scope)", " - ON HOLD"])("with%s", (remark) => {
    const [high, low] = ["#", "##"].map((hashes) => phased(hashes, remark));

    expect([titles(high), high.certain]).toEqual([titles(low), low.certain]);
    expect([high, phased("#", remark, banner)].map(wouldBuildFirst)).toEqual([false, false]);
  });

  test("with no remark", () => {
    expect(wouldBuildFirst(phased("#", ""))).toBe(true);
  });
});

test("one phase's own dependency leaves Spec Kit's other phases in order", () => {
  const { steps } = read(
    ...["# Tasks: Notes", "## Phase 1: Setup", "- [ ] T001 Begin", "## Phase 2: Save", "- [ ] T002 Write"],
    ...["## Phase 3: Load", "**Dependencies**: Phase 1", "- [ ] T003 Read", "## Phase 4: Polish", "- [ ] T004 Tidy"],
  );

  expect(steps.map(({ dependsOn }) => dependsOn)).toEqual([[], ["step-1"], ["step-1"], ["step-1", "step-2", "step-3"]]);
});

test.each([
  ["T001", false],
  ["T002", true],
  ["T001.2", true],
])("a Spec Kit plan that ticks T001 and leaves %s open is certain: %s", (id, certain) => {
  const phases = ["## Phase 1: Setup", "- [x] T001 Begin", "## Phase 2: Save", `- [ ] ${id} Write`];

  expect(read("# Tasks: Notes", ...phases).certain).toBe(certain);
});

test("front matter may begin with a blank line, and a rule may too", () => {
  expect(read("---", "", "description: Tasks", "---", "# Notes", ...PHASES).title).toBe("Notes");
  expect(titles(read("---", "", "goal: notes", ...PHASES, "---"))).toEqual(["Save", "Load"]);
});
