import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { readPlan } from "../../src/plan/read.ts";
import { accountFor } from "../../src/plan/written-out.ts";
import { readResult } from "../../src/roles/results.ts";
import { ROLE_TABLE } from "../../src/roles/roles.ts";
import { documentsOf, project as roadmap } from "../roadmap/support.js";
import { PROJECT, sandbox } from "../support/sandbox.js";

const SOURCE =
  "# Notes\r\n\r\n## Step 1: Save\r\n- [ ] Write the **file**\r\n- [ ] Add tests\r\n\r\n## Step Two: Require login\r\n- [ ] Check the session\r\n- [ ] Add tests\r\n";
const step = (number, title, ...tasks) =>
  `### Step ${number}: ${title} {#step-${number}}\n**Depends on:** ${number > 1 ? `#step-${number - 1}` : "none"}\n${tasks.map((task) => `- [ ] ${task}\n`).join("")}\n`;
const SAVE = step(1, "Save", "Write the file", "Add tests");
const WHOLE = SAVE + step(2, "Require login", "Check the session", "Add tests");
const PLANNER = { planner: 'cp "$OUT/plan.json" "$PAWL_RESULT"' };
const answer = (box, plan) => box.write({ "plan.json": JSON.stringify({ plan }) }, box.out);

function project(source = SOURCE, plan = WHOLE, { isCommitted = true } = {}) {
  const config = { checks: ["true"], roles: { "final-reviewer": [], gardener: [] } };
  const box = sandbox({ files: isCommitted ? { "feature.md": source } : {}, config, agent: PLANNER });
  box.write({ "feature.md": source });
  answer(box, plan);
  return box;
}
const roles = (box) => box.calls().map(({ role }) => role);
const ALL_TICKED = SOURCE.replaceAll("[ ]", "[x]");

describe("a reading that is not certain", () => {
  const CRITERIA = "\n## Acceptance criteria\n- `test -e missing` passes\n";

  test("must pass its acceptance commands", async () => {
    const box = project(SOURCE + CRITERIA, WHOLE + CRITERIA);

    const { code, data } = await box.json("run", "feature.md", "--yes", "--merge");

    expect({ code, merged: data.merged }).toEqual({ code: 3, merged: false });
    expect(data.decisions).toMatchObject([{ message: expect.stringContaining("test -e missing") }]);
    expect(roles(box)).toContain("coder");
  });

  test.each([CRITERIA, "**Verify:** `test -e missing` passes\n"])("asks if the planner drops %j", async (text) => {
    const box = project(SOURCE + text);

    const { code, stdout } = await box.pawl("run", "feature.md", "--yes");

    expect({ code, roles: roles(box) }).toEqual({ code: 3, roles: ["planner"] });
    expect(stdout).toContain("no longer a command that Pawl runs");
  });

  test("asks if the planner would build a ticked box again", async () => {
    const box = project(SOURCE.replace("[ ] Write", "[x] Write"));

    const { code, stdout } = await box.pawl("run", "feature.md", "--yes");

    expect({ code, coders: box.calls("coder") }).toEqual({ code: 3, coders: [] });
    expect(stdout).toContain("would be built again");
  });

  test("is written out by the planner alone, approved, built, and ticked in the user's file", async () => {
    const box = project();
    expect((await box.json("plan", "show", "feature.md")).data.certain).toBe(false);
    expect((await box.pawl("run", "feature.md", "--dry-run")).stderr).toContain("the planner writes it out");

    const asked = await box.pawl("run", "feature.md", "--merge");
    expect({ code: asked.code, roles: roles(box) }).toEqual({ code: 3, roles: ["planner"] });
    expect(asked.stdout).toMatch(/step-2 +Require login.*pawl approve feature/s);
    expect(box.prompt("planner")).toMatch(/adding nothing.*Step Two: Require login.*looks like a step/s);
    expect(box.git("status", "--short")).toBe("");

    await box.pawl("approve", "feature");
    expect((await box.pawl("run", "feature.md")).code).toBe(0);
    expect(box.landed("main")).toEqual(["step-1", "step-2"]);
    expect(box.git("show", "main~1:feature.md").match(/\[.\]/g)).toEqual(["[x]", "[x]", "[ ]", "[ ]"]);
    expect(box.read("feature.md")).toBe(ALL_TICKED);

    expect((await box.pawl("run", "feature.md")).code).toBe(0);
    expect(box.calls("planner")).toHaveLength(1);
  });

  test("is ticked in place if it is not committed, and an undo takes the ticks back", async () => {
    const box = project(SOURCE, WHOLE, { isCommitted: false });

    expect((await box.pawl("run", "feature.md", "--yes")).code).toBe(0);
    expect(box.read("feature.md")).toBe(ALL_TICKED);

    await box.pawl("undo", "feature", "--step", "step-2");
    expect(box.read("feature.md").match(/\[.\]/g)).toEqual(["[x]", "[x]", "[ ]", "[ ]"]);
  });

  test.each([
    ["missing", SAVE, "in no step"],
    ["left out", `${SAVE}### Left out\n- Check the session: it seems done\n- [ ] Add tests: so do they`, "left out"],
  ])("needs a person, even with --yes, if an open box is %s", async (_, plan, said) => {
    const box = project(SOURCE, plan);

    const { code, stdout } = await box.pawl("run", "feature.md", "--yes");

    expect({ code, roles: roles(box) }).toEqual({ code: 3, roles: ["planner"] });
    expect(stdout).toMatch(new RegExp(`2 open boxes of feature.md.*Line 8, "Check the session", is ${said}`, "s"));
    expect((await box.pawl("run", "feature.md", "--yes")).code).toBe(3);

    answer(box, WHOLE);
    await box.pawl("retry", "feature");
    expect((await box.pawl("run", "feature", "--yes")).code).toBe(0);
    expect(box.prompt("planner", "", 2)).toContain(`is ${said}`);
  });

  test("with no steps and no boxes, says where the progress is", async () => {
    const source = "# To do\n\n## Saving\n\nKeep each note in a file.\n";
    const box = project(source, `${step(1, "Saving", "Keep each note in a file")}**Verify:** npm run deploy works`);

    const { code, stderr } = await box.pawl("run", "feature.md", "--yes", "--merge");

    expect({ code, stderr }).toEqual({ code: 0, stderr: expect.stringContaining("only `pawl status feature` shows") });
    expect(stderr).toContain("will not run `npm run deploy works`");
    expect(box.read("feature.md")).toBe(source);
  });

  test.each(["done", "skipped"])("builds nothing if the planner finds that all is %s", async (word) => {
    const done = `### Step 1: Nothing is left to build (${word}) {#step-1}\n`;
    const box = project("# Notes\n\n> **ARCHIVED:** built in May.\n\n## Step 1: Save\n\nWrite it.\n", done);

    expect({ code: (await box.pawl("run", "feature.md", "--yes")).code, roles: roles(box) }).toEqual({
      code: 0,
      roles: ["planner"],
    });
  });

  test.each([
    ["with --as-read", SOURCE, ["--as-read"], ["step-1"]],
    ["once the file is corrected", SOURCE.replace("Two", "2"), [], ["step-1", "step-2"]],
  ])("is run with no more planning %s", async (_, source, flags, landed) => {
    const box = project();
    await box.pawl("run", "feature.md");
    box.commit({ "feature.md": source });

    expect((await box.pawl("run", "feature.md", ...flags)).code).toBe(0);
    expect(box.landed("pawl/feature")).toEqual(landed);
    expect(box.calls("planner")).toHaveLength(1);
  });

  test("says that a later edit to the user's file changes no step, and takes one to the planner's", async () => {
    const box = project();
    const { data } = await box.json("run", "feature.md", "--yes");
    box.write({ "feature.md": `${SOURCE}- [ ] Log out\r\n` });
    box.write({ [data.plan]: WHOLE + step(3, "Log out", "Log out") }, "/");

    const { code, stderr } = await box.pawl("run", "feature.md");

    expect({ code, stderr }).toEqual({ code: 0, stderr: expect.stringContaining("feature.md was edited after") });
    expect(box.landed("pawl/feature")).toEqual(["step-1", "step-2", "step-3"]);
  });

  test("is refused if an edit to a task's plan brings it about", async () => {
    const box = project(SOURCE.slice(0, SOURCE.indexOf("## Step Two")));
    await box.pawl("run", "feature.md");
    box.commit({ "feature.md": SOURCE });

    expect(await box.json("run", "feature", "--merge")).toMatchObject({
      code: 1,
      issues: [{ code: "PLAN_UNCERTAIN" }, { code: "W024" }, { code: "W025" }],
    });
    expect(roles(box)).not.toContain("planner");
  });

  test("is written out for an item of the roadmap too", async () => {
    const box = roadmap(["[.] notes"], {
      agent: { ...PLANNER, coder: "ls > $PAWL_STEP.txt" },
      files: documentsOf("notes", SOURCE),
    });
    answer(box, WHOLE);

    expect({ code: (await box.pawl("run", "--all")).code, roles: roles(box) }).toEqual({ code: 3, roles: ["planner"] });
    await box.pawl("approve", "notes");

    expect((await box.pawl("run", "--all")).code).toBe(0);
    expect(box.read("todos/notes/implementation-plan.md")).toBe(ALL_TICKED);
  });
});

test.each([
  ["a star", "## Step 2: Sync\n- [ ]* Push the notes", false, 0],
  ["its section", "## Future work\n- [ ] Push the notes", false, 0],
  ["a remark that the planner agrees with", "## Phase 2: Sync (COMPLETED in May)\n- [ ] Push the notes", true, 0],
  ["only the planner", "## Step 2: Mark a note as done\n- [ ] Push the notes", true, 1],
])("a box that is closed by %s", (_, section, isListed, unbuilt) => {
  const written = readPlan(`${SAVE}${isListed ? "### Left out\n- Push the notes: done" : ""}`);

  expect(accountFor(`## Step 1: Save\n- [ ] Write the file\n${section}`, written).unbuilt).toHaveLength(unbuilt);
});

test.each([
  ["is forgotten", "Require login", "", ["in no step"]],
  ["is kept", "Require login", step(2, "Require login", "Redirect"), []],
  ["is listed as left out", "Require login", "### Left out\n- Require login: it is there", []],
  ["the file says is done", "Require login (merged in May)", "", []],
])("a step without a box that %s", (_, title, rest, fates) => {
  const { unbuilt } = accountFor(`## Step 1: Save\nWrite.\n## Step Two: ${title}\nRedirect.`, readPlan(SAVE + rest));

  expect(unbuilt.map(({ fate }) => fate)).toEqual(fates);
});

test.each([
  ["Tasks", [{ line: 3, fate: "no longer a command that Pawl runs" }]],
  ["Checkpoint", []],
])("a checkpoint's command that the planner puts under %s", (label, unbuilt) => {
  const box = "- [ ] `make test` passes";
  const written = readPlan(`${SAVE}**${label}:**\n${box}`);

  expect(accountFor(`## Step 1: Save\n**Checkpoint:**\n${box}`, written).unbuilt).toMatchObject(unbuilt);
});

test.each([
  ["ticked", "- [x] Write the file", [{ line: 1 }]],
  ["ticked, and as a bullet", "- [x] Write the file\n## Later\n- Write the file", []],
  ["ticked, and open elsewhere", "- [x] Write the file\n- [ ] Write the file", []],
])("a task of the planner's that the file has %s", (_, source, reopened) => {
  expect(accountFor(source, readPlan(SAVE)).reopened).toMatchObject(reopened);
});

test("a box that is forgotten is not found in a title that repeats another box", () => {
  const written = readPlan(step(1, "Add login throttling", "Add login throttling"));

  expect(accountFor("- [ ] Add login\n- [ ] Add login throttling", written).unbuilt).toMatchObject([{ line: 1 }]);
});

test("a title that is all brackets is accounted for like any other", () => {
  const source = `## Step 1: Save\n## Sync ${"[]".repeat(200_000)} now\n- [ ] Push the notes`;

  expect(accountFor(source, readPlan(`${SAVE}### Left out\n- Push the notes: done`)).unbuilt).toHaveLength(1);
});

describe("the example in a role's prompt", () => {
  const folder = `${PROJECT}/src/roles/prompts`;
  const examples = (language) =>
    readdirSync(folder).flatMap((name) => {
      const blocks = readFileSync(`${folder}/${name}`, "utf8").matchAll(
        new RegExp(`\`\`\`${language}\n(.*?)\n\`\`\``, "gs"),
      );
      return [...blocks].map(([, text]) => [name, text]);
    });

  test.each(examples("markdown"))("%s is read as a certain plan, with all that it shows", (_, text) => {
    const plan = readPlan(text.replace(/`a command[^`]*`/, "`make test`"));

    expect(plan).toMatchObject({
      certain: true,
      issues: [],
      criteria: [{ command: null }],
      steps: [
        { anchor: "step-1", dependsOn: [], tasks: [{ done: false }], checkpoints: [{ command: { run: "make test" } }] },
      ],
    });
    expect(accountFor("- [ ] The text of another open box", plan).leftOut.length).toBe(
      Number(text.includes("Left out")),
    );
  });

  test.each(Object.entries(ROLE_TABLE))("each field that the %s is told to give is asked for, and read", (_, role) => {
    const told = role.prompt.split("## Your result")[1].match(/(?<=^- `|with `)\w+(?=`)/gm);

    expect(Object.keys(role.result.shape)).toEqual(expect.arrayContaining(told));
    expect(Object.keys(readResult({ size: "small", research: true }))).toEqual(expect.arrayContaining(told));
  });

  test.each(examples("json"))("%s is read as a result, with every field", (_, text) => {
    expect(readResult(JSON.parse(text))).toMatchObject(JSON.parse(text));
  });
});

test.each([
  ["their neighbours", ["Add the model", "Add SAML", "Add the route"]],
  ["their headings", []],
])("boxes with one text are told apart by %s", (_, others) => {
  const boxes = (index) => [others[index], "Add tests"].flatMap((text) => (text ? `- [ ] ${text}\n` : [])).join("");
  const source = `## Step 1: Users\n${boxes(0)}## Step 2: SSO (deferred)\n${boxes(1)}## Step 3: Logout\n${boxes(2)}`;
  const leftOut = boxes(1).replaceAll("[ ] ", "").replaceAll("\n", ": deferred\n");
  const written = `### Step 1: Users {#a}\n${boxes(0)}### Step 2: Logout {#b}\n${boxes(2)}### Left out\n${leftOut}`;

  const { plan, unbuilt } = accountFor(source, readPlan(written));

  expect(plan.steps.map((each) => each.boxes.at(-1))).toEqual(["1 add tests", "3 add tests"]);
  expect(unbuilt).toEqual([]);
});
