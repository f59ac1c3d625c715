import { expect, test } from "vitest";
import { fingerprint, readPlan, tickSteps } from "../../src/plan/read.ts";

const read = (...lines) => readPlan(lines.join("\n"));
const titles = ({ steps }) =>
  steps.map(({ title, done, optional }) => title + (done ? " (done)" : optional ? " (not built)" : ""));
const said = ({ issues }) => issues.map(({ code, message }) => `${code} ${message}`);
const PHASES = ["## Phase 1: Save", "## Phase 2: Load"];

test.each([
  [
    "a status in another language",
    [
      "## Fase 1: Save",
      "Estado: **completada**",
      "## Fase 2: Load",
      "**状态：**已取消",
      "## Fase 3: Sync",
      "状态：未完成",
    ],
    ["Save (done)", "Load (not built)", "Sync"],
  ],
  [
    "remarks on titles",
    ["## Phase 1: Save `[done]`", "## Phase 2: Load (Done ✅)", "## Phase 3: Sync — Deferred"],
    ["Save (done)", "Load (done)", "Sync — Deferred (not built)"],
  ],
  [
    "what is said of the section around a step",
    [
      ...["## Phase 1: Files ✅", "### Task 1: Save", "## ✅ 2. Steps", "### Task 2: Load"],
      ...["## Future work", "### Task 3: Sync"],
    ],
    ["Save (done)", "Load", "Sync (not built)"],
  ],
  ["phases with a letter and a dash", ["## Phase A — Save", "## Phase B — Load"], ["Save", "Load"]],
  [
    "phases, and not the chapters around them",
    [
      ...["## 1. Design", "## 2. Roadmap", "### Phase 1: Save", "### Phase 2: Load"],
      ...["## 3. Testing", "- [ ] It works", "## 4. Security"],
    ],
    ["Save", "Load"],
  ],
  [
    "a story's tasks, and not its reviewer's boxes",
    ["## Tasks / Subtasks", "- [ ] Save", "## QA Results", "- [ ] Ask the owner"],
    ["Save"],
  ],
  [
    "a series, and not what is to be confirmed",
    ["## T1: Save", "## T2: Load", "## Confirm", "- [ ] Fast"],
    ["Save", "Load"],
  ],
  ["titles that name files", ["## 1. Store: `store.js`", "## 2. Styles"], ["Store: `store.js`", "Styles"]],
  ["steps, beside a series of things", [...PHASES, "## Screen 1: List", "## Screen 2: Editor"], ["Save", "Load"]],
  ["steps, beside their order", [...PHASES, "## Build order"], ["Save", "Load"]],
  ["a plan that is only approved", ["**Status:** ✅ Design complete, ready to build", ...PHASES], ["Save", "Load"]],
  ["a table of open steps", ["## Progress", "| Phase 1 | Not done |", "0% complete", ...PHASES], ["Save", "Load"]],
  ["work that is about being done", ["## Step 1: Mark a note as done", "- status: done"], ["Mark a note as done"]],
])("there is no doubt about %s", (_, lines, wanted) => {
  const plan = read("# Notes", ...lines);

  expect({ titles: titles(plan), said: said(plan) }).toEqual({ titles: wanted, said: [] });
});

test.each([
  ["front matter", ["---", "status: done", "---", "# Notes", ...PHASES], 2],
  ["a status in free words", ["# Notes", "> **Status:** all of it shipped in May", ...PHASES], 2],
  ["a section on progress", ["# Notes", ...PHASES, "## Progress", "Saving is finished."], 5],
  ["a story's notes", ["## Tasks / Subtasks", "- [ ] Save", "## Completion Notes", "- ✅ Saving works"], 4],
  ["a verdict", ["# Notes", "**Status:** Rejected", ...PHASES], 2],
  ["a table of the steps", ["# Notes", "| Phase 2 | Loading | ✅ |", ...PHASES], 2],
  ["a remark on a title", ["## Step 1: Save (merged 3 May)"], 1],
  ["the title above the steps", ["# Notes", "## Completed", "### Step 1: Save"], 2],
  ["a table in a step", ["## Step 1: Save", "| Status | done |"], 2],
  ["the parts of a step", ["## Phase 1: Save", "### [x] Open", "### [x] Write", "## Phase 2: Load"], 1],
  ["the criteria", [...PHASES, "## Success criteria", "- [x] It is kept", "- [x] It is fast"], 4],
])("progress that is recorded only in %s is a doubt, and marks no step", (_, lines, line) => {
  const { steps, issues } = read(...lines);

  expect(steps.filter(({ done }) => done)).toEqual([]);
  expect(issues).toMatchObject([{ code: "W026", line, message: expect.stringContaining("done or dropped") }]);
});

test("marking the finished steps settles a doubt about progress", () => {
  expect(said(read("# Notes", "## Progress", "Saving is finished.", `${PHASES[0]} (done)`, PHASES[1]))).toEqual([]);
});

test("Pawl's own marks raise no doubt, and are no edit", () => {
  const text = "# Notes\n## Step 1: Save\n> **Estado:** pending\n- [ ] Open\n- [ ] Write\n## Step 2: Load\n";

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
  ["a step has no number", [...PHASES, "## Final phase: Polish"], /"Final phase: Polish" could be/],
  ["an order follows the steps", [...PHASES, "## Update the guide"], /"Update the guide" could be/],
  ["a few boxes follow the steps", ["## Step 1: Save", "## Cleanup", "- [ ] Drop the cache"], /^W025/],
  ["a series may count things", ["## Screen 1: List", "## Screen 2: Editor"], /chapters/],
  [
    "chapters have boxes",
    ["## 1. Goals and limits", "## 2. Design", "- [ ] Save", "## 3. Testing", "- [ ] Try"],
    /chapters/,
  ],
  ["findings are numbered too", ["## Faults", "### 1. Slow", "## Remedy", "### 1. Add an index"], /chapters/],
  ["phases come twice", ["## Dates", "### Phase 1: May", "## Work", "### Phase 1: Save", "### Phase 2: Load"], /twice/],
  ["a list belongs to one section", ["## Saving", "**Steps:**", "1. Open the file", "## Loading"], /only a part/],
  ["some boxes only check", ["## Work", "- [ ] Save", "## Manual checks", "- [ ] Try it"], /"Manual checks" may not/],
  ["the steps undo the work", ["Save.", "Load.", "Sync.", "## Rollback", "### Step 1: Revert"], /closing list/],
  ["every step is for later", ["## Future work", "### Step 1: Sync"], /not to be built/],
  ["a tick is one picture of several", ["## 🔧 Phase 1: Save", "## ✅ Phase 2: Test"], /ornament/],
])("it is said when %s", (_, lines, wanted) => {
  expect(said(read("# Notes", ...lines))).toEqual([expect.stringMatching(wanted)]);
});
