import { expect, test } from "vitest";
import { connect } from "./mcp/support.js";
import { documentsOf, project } from "./roadmap/support.js";
import { DOUBTFUL_PLAN } from "./support/sandbox.js";

const PLAN = "todos/notes/implementation-plan.md";
const withDoubtfulItem = (mark = ".") =>
  project([`[${mark}] notes`], { agent: {}, files: { ...documentsOf("notes", DOUBTFUL_PLAN), "f.md": DOUBTFUL_PLAN } });

test.each([
  ["run f.md --dry-run", "f.md"],
  ["run --all --dry-run", PLAN],
  ["state init f.md", "f.md"],
  ["worktree setup f.md", "f.md"],
])("`%s` says that a plan may be misread", async (command, file) => {
  const { code, issues } = await withDoubtfulItem().json(...command.split(" "));

  expect({ code, first: issues[0] }).toMatchObject({ code: 0, first: { code: "W024", file, line: 4 } });
});

test("`run --all` says so once, before any agent starts", async () => {
  const { stderr, issues } = await withDoubtfulItem().json("run", "--all");

  expect(stderr).toMatch(/^[^\n]*W024/);
  expect(issues).toMatchObject([{ code: "W024", file: PLAN }]);
});

test("preparing an item that has its plan says so", async () => {
  const { issues } = await withDoubtfulItem(" ").json("roadmap", "prepare", "notes");

  expect(issues).toMatchObject([{ code: "W024", file: PLAN }]);
});

test.each([
  ["start_run", { task: "f.md" }],
  ["start_run", {}],
  ["next_work", {}],
])("the MCP tool %s with %j says so", async (tool, args) => {
  const { call } = await connect(withDoubtfulItem());

  expect((await call(tool, args)).warnings[0]).toMatch(/\.md:4: .*Step Two/);
});
