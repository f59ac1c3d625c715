import { describe, expect, test } from "vitest";
import { contextFor } from "../../src/plan/context.ts";
import { commandsOf, manualChecksOf } from "../../src/plan/plan.ts";
import { fingerprint, readPlan, tickSteps } from "../../src/plan/read.ts";
import { sandbox } from "../support/sandbox.js";
import { backlogTask } from "./samples.js";

const read = (...lines) => readPlan(lines.join("\n"));
const titles = ({ steps }) =>
  steps.map(({ title, done, optional }) => title + ((done && " (done)") || (optional && " (not built)") || ""));
const codes = ({ issues }) => issues.map(({ code }) => code);
const commands = ({ steps }) => steps.flatMap(commandsOf).map(({ run }) => run);

test.each([
  ["letters", ["## R1: Save", "## R2: Load", "## Notes"], ["Save", "Load"]],
  ["letters and a dash", ["## WS1 — Save", "## WS3 — Load"], ["Save", "Load"]],
  ["another language's word", ["## Étape 1 : Save ✅ Terminé", "## Étape 2 : Load"], ["Save (done)", "Load"]],
  ["Chinese numerals", ["## 阶段九：Save", "## 阶段十：Load"], ["Save", "Load"]],
  ["a Chinese ordinal", ["## 第一步：Save（已完成）", "## 第二步：Load"], ["Save (done)", "Load"]],
  [
    "bold lines",
    ["## How", "**Step 1: Save**", "- [ ] A", "- [ ] B", "**Step 2:** Load", "## Notes"],
    ["Save", "Load"],
  ],
  [
    "phases, and not the bold lines in one",
    ["## Phase 1: Save", "**Step 1: A**", "**Step 2: B**", "## Phase 2: Load"],
    ["Save", "Load"],
  ],
  ["choices, which are none", ["## Option 1: Files", "## Option 2: Rows"], []],
  ["numbers that do not rise, which are none", ["## S3 upload", "## S3 download"], []],
  [
    "numbers under phases",
    [
      "## Phase 1: Files",
      "### 1. Save",
      "### 2. Load",
      "## Phase 2: Search",
      "## Phase 3 (Future): Sync",
      "### 1. Push",
    ],
    ["Save", "Load", "Search", "Push (not built)"],
  ],
  ["sections that are not work", ["## 1. Save", "## 2. Files summary", "## 3. Do not"], ["Save"]],
  ["a range of numbers", ["## Passo 1: Save", "## Passo 2-3: Load"], ["Save", "Load"]],
  ["a phase's letter", ["## Order", "### 2b.1 — Add saving", "### 2b.2 — Add loading"], ["Add saving", "Add loading"]],
  [
    "words for later",
    ["## Phase 1: Save (Stretch goal)", "## Phase 2: Load (optional, two days)", "## Phase 3: Future improvements"],
    ["Save (Stretch goal) (not built)", "Load (optional, two days) (not built)", "Future improvements (not built)"],
  ],
  [
    "phases that each list their own steps",
    ["## Phase 1: Save", "**Steps:**", "1. Open the file", "## Phase 2: Load", "**Steps:**", "1. Read it"],
    ["Save", "Load"],
  ],
  [
    "a series, before a closing checklist",
    ["## Bloco 1: Save", "## Bloco 2: Load", "## Checklist final", "### Web", "- [ ] It works"],
    ["Save", "Load"],
  ],
  [
    "numbers under another language's title for steps",
    ["## 背景", "### 1. Why", "## 实施步骤", "### 1. Save", "### 2. Load"],
    ["Save", "Load"],
  ],
  [
    "Cursor's closing to-dos",
    ["## Phase 1: Files", "## Phase 2: Search", "### To-dos", "- [x] Save", "- [ ] Load"],
    ["Save (done)", "Load"],
  ],
  [
    "phases that the criteria name again",
    ["## Phase 1: Save", "## Phase 2: Load", "## Success criteria", "### Phase 1 is done when", "- [ ] It is kept"],
    ["Save", "Load"],
  ],
  ["a list that only tests, which is none", ["## Test steps", "1. Save", "2. Load"], []],
])("steps headed by %s", (_, lines, wanted) => {
  expect(titles(read("# Notes", ...lines))).toEqual(wanted);
});

test("a label tells automated checks from manual ones, and 'Run all tests' has its command", () => {
  const plan = read(
    ...[
      "## Step 1: Save",
      "- [ ] Task: User Manual Verification",
      "#### Automated Verification:",
      "- [ ] Tests pass: `npm test`",
    ],
    ...["- [ ] No old name is left: `grep -r old src`", "#### Manual Verification:", "- [ ] `npm start` looks right"],
    ...["## Step 2: Run all tests", "```bash", "make check", "```"],
  );

  expect(commands(plan)).toEqual(["npm test", "make check"]);
  expect(plan.steps.flatMap(manualChecksOf)).toEqual(["Task: User Manual Verification", "`npm start` looks right"]);
});

test("GSD: a bare command is run and a sentence is not, and a person's checkpoint needs no coder", () => {
  const task = (verify) => `<task type="auto"><name>Save</name><verify>${verify}</verify></task>`;
  const plan = read(
    "<tasks>",
    ...["npm test passes", "<automated>make a &amp;&amp; make b</automated>", "npm test shows no errors"].map(task),
    '<task type="checkpoint:human-verify"><what-built>The page</what-built><how-to-verify>Open it</how-to-verify></task>',
    "</tasks>",
  );

  expect(commands(plan)).toEqual(["npm test", "make a && make b"]);
  expect(plan.steps.at(-1)).toMatchObject({ verifyOnly: true, checkpoints: [{ text: "Open it", manual: true }] });
});

test("GSD: a command is not run if success may be the wrong result", () => {
  const plan = read(
    ...["<tasks>", "<task><name>Drop the cache</name><verify>", "```bash", "ls cache.js", "# Should say it is missing"],
    ...["", "node --check notes.js", "```", "</verify></task>"],
    "<task><name>Tidy</name><verify><automated>grep -c cache notes.js</automated></verify></task>",
  );

  expect(commands(plan)).toEqual(["node --check notes.js"]);
});

test("a long ExecPlan gives a step its milestone, and its validation boxes are criteria", () => {
  const plan = read(
    ...["# Notes", "## Purpose / Big Picture", "## Validation and Acceptance", "- [ ] `npm test` passes"],
    ...["## Progress", "- [ ] Milestone 1 is done", "- [ ] Milestone 2 is done", "## Milestones"],
    ...["### Milestone 1: Save", "Write the file. ".repeat(50), "### Milestone 2: Load", "Read the file. ".repeat(50)],
  );

  expect(contextFor(plan, plan.steps[1], 1000)).toContain("Read the file.");
  expect(plan.criteria).toMatchObject([{ command: { run: "npm test" } }]);
});

test.each([
  ["other headings could be the steps", ["## Step 1: Decide", "## Changes", "### A1: Save", "### A2: Load"], ["W026"]],
  [
    "the steps are a closing checklist",
    ["# Notes", "Save.", "Load.", "Search.", "## Testing", "- [ ] It works"],
    ["W026"],
  ],
  [
    "the steps are a closing checklist in sections",
    ["# Notes", "Save.", "Load.", "Search.", "## Verify it", "### Web", "- [ ] It works", "### Phone", "- [ ] It fits"],
    ["W026"],
  ],
  ["the steps only follow a report", ["# Notes", "Saved.", "Loaded.", "Found.", "## Next steps", "1. Rest"], ["W026"]],
  ["numbered sections may be a spec's chapters", ["## 1. Data", "## 2. Screens", "## 3. Errors"], ["W026"]],
  ["one chapter of many has boxes", ["## 1. Data", "## 2. Screens", "## 3. Errors", "## 4. QA", "- [ ] Try"], ["W026"]],
  ["nothing is doubtful about numbered orders", ["## 1. Add saving", "## 2. Add loading"], []],
  ["a list's title only mentions steps", ["## Upgrade steps", "1. Save", "2. Load"], ["E001"]],
  [
    "sections like the steps are left out",
    ["## Files", "### 1.1 Save", "### 1.2 Load", "## Search", "### 2.1 Index", "- [ ] Build it"],
    ["W026"],
  ],
  ["the plan's status is done, and a step is not", ["# Notes", "**Status:** Implemented", "## Step 1: Save"], ["W026"]],
  ["most boxes are in no step", ["## Step 1: Decide", "## Files", "- [ ] Save", "- [ ] Load"], ["W025"]],
  ["front matter is not YAML", ["---", "todos:", "  - id: a", "    content: Save: now", "---"], ["E021"]],
  ["it has millions of lines", [`a${"\n".repeat(3_000_000)}b`], ["E022"]],
  ["it is only blank lines", ["\n".repeat(19_000_000)], ["E001"]],
])("it is said when %s", (_, lines, wanted) => {
  expect(codes(read(...lines))).toEqual(wanted);
});

describe("Task Master", () => {
  const task = (id, more = {}) => ({ id, title: `Part ${id}`, status: "pending", dependencies: [], ...more });
  const needing = (...dependencies) => ({ subtasks: [{ id: 1, title: "Half", status: "pending", dependencies }] });

  test("a subtask's dependency on another task is kept, and one that cannot be is named", () => {
    const plan = readPlan(
      JSON.stringify({
        tasks: [
          task(1, needing("3.1")),
          task(2, needing(3)),
          task(3, needing("1.1")),
          task(4, { dependencies: [null] }),
        ],
      }),
    );

    expect(plan.steps.map(({ dependsOn }) => dependsOn)).toEqual([["step-3"], ["step-3"], [], []]);
    expect(plan.issues).toMatchObject([
      { message: expect.stringContaining("itself waits") },
      { message: expect.stringContaining("null") },
    ]);
  });

  test("two tags of one text are ticked apart", () => {
    const text = JSON.stringify({ web: { tasks: [task(1)] }, api: { tasks: [task(1)] } });
    const ticked = (tag) => Object.values(JSON.parse(tickSteps(text, readPlan(text, tag).steps)));

    expect(ticked("web").map(({ tasks }) => tasks[0].status)).toEqual(["done", "pending"]);
    expect(ticked("api").map(({ tasks }) => tasks[0].status)).toEqual(["pending", "done"]);
  });

  test("the current tag is run unless --tag names another, and the other tags stay as they are", async () => {
    const file = ".taskmaster/tasks/tasks.json";
    const tags = { master: { tasks: [task(1)] }, web: { tasks: [task(1)] }, api: { tasks: [task(1)] } };
    const files = { [file]: JSON.stringify(tags, null, 2), ".taskmaster/state.json": '{"currentTag": "web"}' };
    const box = sandbox({ files, agent: { coder: 'touch "$PAWL_TASK.txt"' } });
    const statuses = () => Object.values(JSON.parse(box.read(file))).map(({ tasks }) => tasks[0].status);

    expect((await box.json("run", file, "--merge")).data.name).toBe("taskmaster-web");
    expect(statuses()).toEqual(["pending", "done", "pending"]);
    await box.pawl("run", file, "--tag", "api", "--merge");
    expect(statuses()).toEqual(["pending", "done", "done"]);
    expect((await box.pawl("run", file, "--tag", "apj")).stderr).toContain("master, web, api");
  });
});

describe("Backlog.md", () => {
  const done = (text) => text.replace("To Do", "Done").replace("[ ]", "[x]");

  test("a task is one step, whatever lists it holds", () => {
    const { steps } = readPlan(backlogTask(7));

    expect(steps).toMatchObject([
      { anchor: "task-7", title: "Part 7: notes", checkpoints: [{ text: "A note is kept" }] },
    ]);
    expect(tickSteps(backlogTask(7), steps)).toBe(done(backlogTask(7)));
  });

  test("a folder is a plan, and each of its files gets its progress", async () => {
    const tasks = { 2: backlogTask(2, { needs: [10] }), 3: backlogTask(3, { status: "Done" }), 10: backlogTask(10) };
    const files = Object.entries(tasks).map(([number, text]) => [`backlog/tasks/task-${number} - Notes.md`, text]);
    const box = sandbox({
      files: { ...Object.fromEntries(files), "backlog/tasks/readme.md": "- [ ] No task" },
      agent: {},
    });

    const { data } = await box.json("run", "backlog/tasks", "--merge");

    expect({ name: data.name, landed: box.landed("main") }).toEqual({ name: "backlog", landed: ["task-10", "task-2"] });
    expect(files.map(([path]) => box.read(path))).toEqual([done(tasks[2]), tasks[3], done(tasks[10])]);
    expect(box.refs("refs/pawl/rescue")).toEqual([]);
  });
});

test("a spec has no steps, and `run` offers `pawl do`, which takes its text as the goal", async () => {
  const box = sandbox({ files: { "docs/notes.md": "# Notes\r\n\r\nPeople need to keep notes.\r\n" }, agent: {} });
  box.write({ "pawl.toml": box.read("pawl.toml").replaceAll("\n", "\r") });

  expect((await box.pawl("run", "docs/notes.md")).stderr).toContain("pawl do <file>");
  expect((await box.json("do", "docs/notes.md")).data.name).toBe("notes");
  expect(box.prompt("refiner")).toContain("# Notes\n\nPeople need to keep notes.");
});

test("a status on the line after a box is no part of its title, so writing it renames no step", () => {
  const text = "- [ ] Save a note\n  Status: pending\n- [ ] Load a note\n";

  const written = tickSteps(text, readPlan(text).steps);

  expect(readPlan(written).steps).toMatchObject([
    { title: "Save a note", done: true },
    { title: "Load a note", done: true },
  ]);
});

test.each([
  ["is empty", ""],
  ["runs on to the next line", "To Do\n  once the design is agreed"],
])("a Backlog.md task is left as it is if its status %s", (_, status) => {
  const text = backlogTask(1, { status });

  expect(tickSteps(text, readPlan(text).steps)).toBe(text);
});

test.each([
  ["a heading, if it follows one", ["1. Save", "-------", "", "1. Open the file", "", "2. Load", "-------"]],
  ["the last item of its list, if not", ["## Steps", "", "1. Save", "", "2. Load", "---"]],
])("an underlined number after a list is %s", (_, lines) => {
  expect(titles(read("# Notes", "", ...lines))).toEqual(["Save", "Load"]);
});

test.each([
  ["  - id: a\n    content: Save # soon", "  - id: a\n    content: Save # soon\n    status: completed"],
  ["- content: |\n    Save\n    it", "- content: |\n    Save\n    it\n  status: completed"],
  ["- content: Save\n  tags:\n    - a", "- content: Save\n  tags:\n    - a\n  status: completed"],
  ["  - { content: Save }", "  - { content: Save, status: completed }"],
])("a Cursor todo without a status is given one: %j", (before, after) => {
  for (const lineEnd of ["\n", "\r\n"]) {
    const file = (todo) => `---\ntodos:\n${todo}\n\nname: Notes\n---\n`.replaceAll("\n", lineEnd);

    const written = tickSteps(file(before), readPlan(file(before)).steps);

    expect(written).toBe(file(after));
    expect(readPlan(written).steps).toMatchObject([{ done: true }]);
    expect(fingerprint(written)).toBe(fingerprint(file(before)));
  }
});
