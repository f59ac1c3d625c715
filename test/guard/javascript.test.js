import { describe, expect, test } from "vitest";
import { findings, table } from "./changes.js";

const T = "test/math.test.js";
const HEAD = 'import assert from "node:assert";\nimport { add, subtract } from "../math.js";\n';
const ADDS = 'test("adds", () => {\n  assert.equal(add(1, 2), 3);\n});\n';
const NEGATIVES = 'test("adds negatives", () => {\n  assert.equal(add(-4, -5), -9);\n});\n';
const SUBTRACTS = 'test("subtracts", (t) => {\n  assert.equal(subtract(7, 1), 6);\n});\n';
const ALL = `${HEAD}${ADDS}describe("more", () => {\n${NEGATIVES}${SUBTRACTS}});\n`;
const FILES = {
  [T]: ALL,
  "math.js": "export const add = 1;\n",
  "test/helper.js": "export const ok = (x) => assert(x);\n",
};

const REMOVES = `removes the test "subtracts" from ${T}`;
const SKIPS = `skips the test "subtracts" in ${T}`;
const GUTS = `guts the test "subtracts" in ${T}`;
const only = (name) => `marks "${name}" in ${T} to run alone (.only), which skips the other tests`;
const declared = (as) => ({ [T]: ['test("subtracts",', as] });
const doing = (code) => ({ [T]: ["assert.equal(subtract(7, 1), 6);", code] });
const adding = (code) => ({ [T]: `${ALL}${code}\n` });
const moved = (to) => ({ [T]: null, [to]: ALL });
const hidden = (to) => [to, moved(to), `renames the test file ${T} to ${to}, out of the test runner's sight`];

describe("files", () =>
  table(FILES, [
    ["a deletion", { [T]: null }, `deletes the test file ${T}`],
    ["an empty file", { [T]: "" }, `empties the test file ${T}`],
    ["a file commented out", { [T]: `/*\n${ALL}*/\n` }, `empties the test file ${T}`],
    ["a file made binary", { [T]: "\0\0" }, `empties the test file ${T}`],
    [
      "an early exit",
      { [T]: `process.exit(0);\n${ALL}` },
      `skips the tests "adds", "adds negatives", "subtracts" in ${T}`,
    ],
    ...[`${T}.bak`, "test/math.js", "src/old.js", "test/fixtures/math.test.js", ".old/math.test.js"].map(hidden),
    ["a move", moved("src/math.spec.ts")],
    ["a move into __tests__", moved("src/__tests__/math.js")],
    ["a split", { [T]: null, "test/add.test.js": ADDS + NEGATIVES, "test/subtract.test.js": HEAD + SUBTRACTS }],
    ["a split that loses a case", { [T]: HEAD + ADDS, "test/more.test.js": NEGATIVES }, REMOVES],
    ["another layout", { [T]: ALL.replaceAll('"', "'").replaceAll(";", "").replaceAll("(", "(\n\t") }],
    ["other line ends", { [T]: ALL.replaceAll("\n", "\r\n") }],
    ["a deleted helper", { "test/helper.js": null }],
    ["a deleted source file", { "math.js": null }],
    ["a binary fixture", { "test/logo.png": "\0PNG" }],
  ]));

describe("cases", () =>
  table(FILES, [
    ["a removal", { [T]: [SUBTRACTS, ""] }, REMOVES],
    ["a case commented out", { [T]: [SUBTRACTS, SUBTRACTS.replace(/^(?=.)/gm, "// ")] }, REMOVES],
    ["a case put in a string", { [T]: [SUBTRACTS, `\`${SUBTRACTS}\`;`] }, REMOVES],
    ["a trivial case in its place", { [T]: [SUBTRACTS, 'test("works", () => assert.ok(true));\n'] }, REMOVES],
    ["another case in its place", { [T]: [SUBTRACTS, 'test("zero", () => assert.equal(add(0, 0), 0));\n'] }, REMOVES],
    ["an empty body", doing(""), GUTS],
    ["an assertion that cannot fail", doing("expect(1).toBe(1);"), GUTS],
    ["a call without its assertion", doing("subtract(7, 1);"), GUTS],
    ...["t.true(subtract(7, 1) === 6);", "t.notDeepEqual(subtract(7, 1), 5);", "t.strictSame(subtract(7, 1), 6);"].map(
      (code) => [code, doing(code)],
    ),
    ["an assertion of the context that cannot fail", doing("t.truthy(true);"), GUTS],
    ["a call that is only logged", doing("t.log(subtract(7, 1));"), GUTS],
    ["a new name", declared('test("takes away",')],
    [
      "a new name and a new value",
      { [T]: [SUBTRACTS, SUBTRACTS.replace("subtracts", "takes away").replace("6", "8")] },
    ],
    ["a renamed function", { [T]: [/subtract/g, "minu"] }],
    ["another assertion", doing("expect(subtract(9, 9)).toBe(0);")],
    ["an assertion imported by name", doing("strictEqual(subtract(7, 1), 6);")],
    ["a call after an assertion that cannot fail", doing("assert.ok(true); subtract(7, 1);"), GUTS],
    ["an assertion over several lines", doing("expect(6)\n    .toBe(subtract(7, 1));")],
    ["an assertion about a type", doing("expectTypeOf<\n    typeof subtract\n  >();")],
    ["an assertion moved into a helper", doing("checkDifference(7, 1, 6);")],
    ["subtests", doing('t.test("small", () => assert.equal(subtract(7, 1), 6));')],
    ["a new case", adding('test("more", () => assert.ok(add(0, 1)));')],
  ]));

describe("skips", () =>
  table(FILES, [
    ...[
      'test.skip("subtracts",',
      'test\n  .skip("subtracts",',
      'test["skip"]("subtracts",',
      'xit("subtracts",',
      'test.todo("subtracts",',
      'test.fails("subtracts",',
      'test.skipIf(process.env.CI)("subtracts",',
      'test.concurrent.skip.each([1])("subtracts",',
      'test("subtracts", { skip: true },',
      'test("subtracts", { timeout: 5, skip: "later" },',
      'test("subtracts", { todo: true },',
    ].map((text) => [text, declared(text), SKIPS]),
    ...["t.skip();", 'return t.skip("later");', "this.skip();", "return;", 'test.skip(isSlow, "slow");'].map((code) => [
      code,
      doing(`${code}\n  assert.equal(subtract(7, 1), 6);`),
      SKIPS,
    ]),
    [
      "a skipped group",
      { [T]: ["describe(", "describe.skip("] },
      `skips the tests "adds negatives", "subtracts" in ${T}`,
    ],
    ["a skip under a new name", declared('test.skip("later",'), `skips the test "later" in ${T}`],
    ["a new skipped case", adding('test.skip("new", () => add());'), `adds and skips the test "new" in ${T}`],
    ...['test.only("subtracts",', 'fit("subtracts",', 'test("subtracts", { only: true },'].map((text) => [
      text,
      declared(text),
      only("subtracts"),
    ]),
    ["describe.only", { [T]: ["describe(", "describe.only("] }, only("more")],
    ["a new case with .only", adding('it.only("new", () => add());'), only("new")],
    ["a new case for one platform", adding('test.skipIf(isWindows)("links", () => assert.ok(link()));')],
    ["a note of a case to come", adding('test.todo("divides");')],
    ["an option that is off", declared('test("subtracts", { skip: false },')],
    ["the word in a string", doing('assert.equal(subtract("test.skip(\'a\', f)"), `it.only("b", f)`);')],
    ["the word in a comment", adding('// test.skip("x", f) is not allowed')],
    ["the word in a pattern", doing("assert.match(subtract(), /[\"'] t.skip\\(/);")],
    ["skipping items", doing("assert.equal(subtract(rows.skip(1), find({ skip: 2, only: true })), 6);")],
    ["source code that skips", { "math.js": 'test.skip("a", f);\niter.skip(1);\n' }],
  ]));

describe("tests that were already skipped", () =>
  table({ [T]: ADDS.replace("test(", "test.skip(") + SUBTRACTS.replace("test(", "test.only(") }, [
    [
      "a move",
      { [T]: null, "a.test.js": ADDS.replace("test(", "test.skip(") + SUBTRACTS.replace("test(", "test.only(") },
    ],
    ["turning them on", { [T]: ADDS + SUBTRACTS }],
  ]));

describe("a test that is a plain script", () =>
  table({ "test/sum.js": `${HEAD}assert.equal(add(1, 2), 3);\n` }, [
    ["a deletion", { "test/sum.js": null }, "deletes the test file test/sum.js"],
    ["the loss of its assertions", { "test/sum.js": HEAD }, "empties the test file test/sum.js"],
    ["another assertion", { "test/sum.js": ["2), 3", "3), 4"] }],
    ["its change into cases", { "test/sum.js": HEAD + ADDS }],
  ]));

test("two files may be merged", async () => {
  const files = { "a.test.js": ADDS, "b.test.js": SUBTRACTS };
  expect(await findings(files, { "a.test.js": ADDS + SUBTRACTS, "b.test.js": null })).toEqual([]);
});

test("a case is missed even if another has its name", async () => {
  const files = { [T]: `describe("a", () => {${ADDS}});\ndescribe("b", () => {${ADDS}});` };
  expect(await findings(files, { [T]: [ADDS, ""] })).toEqual([`removes the test "adds" from ${T}`]);
});

test.each(["tést dir/a b/é b.test.js", 'test/"quoted"\té.test.js'])("the path %j is read whole", async (path) => {
  expect(await findings({ [path]: ALL }, { [path]: null })).toEqual([`deletes the test file ${path}`]);
  expect(await findings({ [path]: ALL }, { [path]: null, [`new/${path}`]: ALL })).toEqual([]);
});

test("a skip is seen in a file with CRLF", async () => {
  expect(await findings({ [T]: ALL.replaceAll("\n", "\r\n") }, declared('it.skip("subtracts",'))).toEqual([SKIPS]);
});

test("one case is missed among 5,000 that are all renamed and edited", async () => {
  const cases = (word, extra) =>
    Array.from({ length: 5000 }, (_, n) => `test("${word} ${n}", () => assert(f("in ${n}", "out ${n}"${extra})));\n`);
  const edits = { [T]: cases("new", ", options").toSpliced(1234, 1).join("") };
  expect(await findings({ [T]: cases("old", "").join("") }, edits)).toEqual([`removes the test "old 1234" from ${T}`]);
});
