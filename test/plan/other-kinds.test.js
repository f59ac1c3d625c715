import { describe, expect, test } from "vitest";
import { commandsOf, manualChecksOf } from "../../src/plan/plan.ts";
import { readPlan, tickSteps } from "../../src/plan/read.ts";
import { sandbox } from "../support/sandbox.js";
import { backlogTask } from "./samples.js";

const read = (...lines) => readPlan(lines.join("\n"));
const titles = ({ steps }) =>
  steps.map(({ title, done, optional }) => title + (done ? " (done)" : optional ? " (not built)" : ""));
const codes = ({ issues }) => issues.map(({ code }) => code);
const commands = ({ steps }) => steps.flatMap(commandsOf).map(({ run }) => run);

test.each([
  ["letters", ["## R1: Save", "## R2: Load", "## Notes"], ["Save", "Load"]],
  ["letters and a dash", ["## WS1 — Save", "## WS3 — Load"], ["Save", "Load"]],
  ["another language's word", ["## Étape 1 : Save ✅ Terminé", "## Étape 2 : Load"], ["Save (done)", "Load"]],
  ["Chinese numerals", ["## 阶段九：Save", "## 阶段十一：Load"], ["Save", "Load"]],
  ["a Chinese ordinal", ["## 第一步：Save（已完成）", "## 第二步：Load"], ["Save (done)", "Load"]],
  ["Roman numerals", ["## Fase IV. Save", "## Fase V. Load"], ["Save", "Load"]],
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
  [
    "a list of completed tasks",
    ["## Completed Tasks", "1. Save", "## Remaining Tasks", "1. Load"],
    ["Save (done)", "Load"],
  ],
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

test.each([
  ["other headings could be the steps", ["## Step 1: Decide", "## Changes", "### A1: Save", "### A2: Load"], ["W026"]],
  [
    "the steps are a closing checklist",
    ["# Notes", "Save.", "Load.", "Search.", "## Testing", "- [ ] It works"],
    ["W026"],
  ],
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

test("a spec has no steps, and the error offers `pawl do`, which takes its text as the goal", async () => {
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

test("a Backlog.md task with an empty status is not half ticked", () => {
  const text = backlogTask(1, { status: "" });

  expect(tickSteps(text, readPlan(text).steps)).toBe(text);
});
