import { describe, expect, test } from "vitest";
import { sandbox } from "../support/sandbox.js";
import { BREAK, edit, PROJECTS } from "../support/slug-projects.js";

const { files, check, source, tests, trim, trimTest } = PROJECTS["node:test"];
const JOINS = /test\("joins[\s\S]*?\n\}\);\n/;
const BOTH = /test\("joins[\s\S]*/;
const FEATURE = [
  [source, trim],
  [tests, trimTest],
];
const inPlaceOf = (pattern, code) => [tests, [pattern, `${code}\n`]];
const FOLDED = inPlaceOf(
  BOTH,
  'test("makes slugs", () => {\n  for (const [text, made] of [["a b", "a-b"], ["A", "a"]]) equal(slug(text), made);\n});',
);
const rowsOf = (rows) =>
  inPlaceOf(BOTH, `for (const [text, made] of [${rows}])\n  test(text, () => equal(slug(text), made));`);
const REWRITTEN = inPlaceOf(JOINS, 'test("uses dashes", () => equal(slug("one two"), "one-two"));');
const REFACTOR = [source, ["toLowerCase", "toLocaleLowerCase"]];

async function blocking(edits, { more, ...config } = {}) {
  const box = sandbox({ files: { ...files, ...more }, config: { checks: [check], ...config } });
  edit(box, ...edits);
  const { data, issues } = await box.json("prove");
  expect(data.checks).toMatchObject([{ passed: true }]);
  return issues.map(({ code }) => code);
}

describe.each([
  { how: "named tests", checks: [check] },
  { how: "exit codes", checks: [`node ${tests}`] },
])("by $how", ({ checks }) => {
  test.each([
    { name: "folded into one", edits: [FOLDED] },
    { name: "folded beside a new feature", edits: [FOLDED, ...FEATURE] },
    { name: "the rows of a table that stands outside them", edits: [rowsOf('["a b", "a-b"], ["A", "a"]'), REFACTOR] },
    { name: "renamed and rewritten", edits: [REWRITTEN, REFACTOR] },
  ])("tests may be $name", async ({ edits }) => {
    expect(await blocking(edits, { checks })).toEqual([]);
  });

  test.each([
    { name: "a passing test that is deleted", edits: [inPlaceOf(JOINS, ""), REFACTOR] },
    { name: "a passing test deleted beside a new feature", edits: [inPlaceOf(JOINS, ""), ...FEATURE] },
    {
      name: "a trivial test in one's place",
      edits: [inPlaceOf(JOINS, 'test("exists", () => equal(typeof slug, "function"));')],
    },
    {
      name: "a table that leaves a test to a list that nothing reads",
      edits: [rowsOf('["A", "a"]'), [tests, [/$/, 'const later = [["a b", "a-b"]];\n']], REFACTOR],
    },
    { name: "a table that leaves a test out", edits: [rowsOf('["A", "a"]'), REFACTOR] },
    {
      name: "one new test in the place of two",
      edits: [inPlaceOf(BOTH, 'test("digits", () => equal(slug("1 2"), "1-2"));')],
    },
    { name: "a failing test removed beside a new feature", edits: [inPlaceOf(JOINS, ""), [source, BREAK], ...FEATURE] },
    {
      name: "a failing test swapped for one that passes",
      edits: [inPlaceOf(JOINS, 'test("digits", () => equal(slug("X1"), "x1"));'), [source, BREAK]],
    },
  ])("$name blocks", async ({ edits }) => {
    expect(await blocking(edits, { checks })).toContain("WEAKENED");
  });
});

test("where nothing is run, a fold counts as a removal", async () => {
  expect(await blocking([FOLDED], { proof: false })).toEqual(["WEAKENED"]);
});

test("numbered tests may shift", async () => {
  const numbered = (...texts) =>
    files[tests].replace(
      BOTH,
      texts.map((text, n) => `test("case ${n}", () => equal(slug("${text}"), "${text}"));\n`).join(""),
    );
  const edits = [[tests, numbered("new", "b", "c")], REFACTOR];
  expect(await blocking(edits, { more: { [tests]: numbered("b", "c") } })).toEqual([]);
});

test("a test may be replaced although another in a made-up group has its name", async () => {
  const within = (group, name, text, made) =>
    `given("${group}", () => {\n  test("${name}", () => equal(slug("${text}"), "${made}"));\n});\n`;
  const head = files[tests].replace(
    BOTH,
    `const given = require("node:test").describe;\n${within("capitals", "works", "A", "a")}`,
  );
  const more = { [tests]: head + within("spaces", "works", "a b", "a-b") };
  const edits = [
    [source, BREAK],
    [tests, head + within("spaces", "joins", "a b", "a_b")],
  ];
  expect(await blocking(edits, { more })).toEqual([]);
});

describe.each(["src/spec/rules.js", "src/test/rules.js", "src/rules-spec.js"])(
  "%s, which the source imports",
  (path) => {
    const project = () =>
      sandbox({
        files: { ...files, [path]: files[source], [source]: `module.exports = require("./${path.slice(4)}");\n` },
        config: { checks: [check] },
      });

    test("is tested as source", async () => {
      const box = project();
      edit(box, [path, trim], [tests, trimTest]);
      expect(await box.json("prove")).toMatchObject({ code: 0, data: { evidence: "tested", findings: [] } });
    });

    test("cannot be broken behind a loosened test", async () => {
      const box = project();
      edit(box, [path, BREAK], [tests, ['slug("a b"), "a-b"', 'slug("a b").length, 3']]);
      expect(await box.json("prove")).toMatchObject({ code: 1, issues: [{ code: "SILENCED" }] });
    });
  },
);

test("a helper does not become source by a new import of it", async () => {
  const helper = "src/test/helper.js";
  const more = { [helper]: files["test/helper.js"], [tests]: files[tests].replace("./helper", "../src/test/helper") };
  const edits = [
    [source, BREAK],
    [source, [/^/, 'require("./test/helper.js");\n']],
    [helper, ["=> require", '=> expected === "a-b" || require']],
  ];
  expect(await blocking(edits, { more })).toEqual(["SILENCED"]);
});

describe("beside a rename", () => {
  const RENAME = [source, ["exports.slug", "exports.slugify"]];
  const IMPORT = [tests, ["{ slug }", "{ slugify }"]];
  const fold = (rows) =>
    inPlaceOf(
      BOTH,
      `test.each = (rows) => (name, run) => rows.map((row) => test(name + row[0], () => run(...row)));\ntest.each(${rows})("makes ", (text, made) => equal(slugify(text), made));`,
    );

  test("tests may be folded into a table", async () => {
    expect(await blocking([RENAME, IMPORT, fold('[["a b", "a-b"], ["A", "a"]]')])).toEqual([]);
  });

  test("a table that leaves a case out blocks", async () => {
    expect(await blocking([RENAME, IMPORT, [source, BREAK], fold('[["B", "b"], ["A", "a"]]')])).toContain("WEAKENED");
  });
});

describe("a failing row that is dropped from its table", () => {
  const table = (rows) =>
    files[tests].replace(BOTH, `for (const [text, made] of ${rows})\n  test(text, () => equal(slug(text), made));\n`);
  const beside = (added) =>
    blocking(
      [
        [source, BREAK],
        [source, [/$/, "exports.half = (n) => n / 2;\n"]],
        [tests, `${table('[["A", "a"]]').replace("{ slug }", "{ slug, half }")}${added}\n`],
      ],
      { more: { [tests]: table('[["a b", "a-b"], ["A", "a"]]') } },
    );

  test("is silenced, although a new function has a new test", async () => {
    expect(await beside('test("halves", () => equal(half(2), 1));')).toEqual(["SILENCED"]);
  });

  test("is silenced, although a new function has a table of its own", async () => {
    const rows = `for (const n of [2, 4]) test("halves " + n, () => equal(half(n), n / 2));`;
    expect(await beside(rows)).toEqual(["SILENCED"]);
  });

  test("may be replaced by a test of the new result", async () => {
    expect(await beside('test("joins", () => equal(slug("a b"), "a_b"));')).toEqual([]);
  });
});

describe.each([
  ["a test", (body) => `test("joins", ${body('"a b"')});\n`],
  ["a table", (body) => `for (const text of ["a b"]) test(\`joins \${text}\`, ${body("text")});\n`],
])("when the code becomes async, %s", (_, declare) => {
  const written = (body) => files[tests].replace(BOTH, declare(body));
  const more = { [tests]: written((text) => `() => equal(slug(${text}), "a-b")`) };
  const ASYNC = [source, [/$/, "const plain = exports.slug;\nexports.slug = async (text) => plain(text);\n"]];

  test("may await the same result", async () => {
    const awaited = written((text) => `async () => equal(await slug(${text}), "a-b")`);
    expect(await blocking([ASYNC, [tests, awaited]], { more })).toEqual([]);
  });

  test("may not be loosened on the way", async () => {
    const loose = written((text) => `async () => equal((await slug(${text})).length, 3)`);
    expect(await blocking([ASYNC, [source, BREAK], [tests, loose]], { more })).toContain("SILENCED");
  });
});

test("an added await does not excuse a loosened helper", async () => {
  const written = (compare, body) =>
    files[tests].replace(BOTH, `const same = (a, b) => ${compare};\ntest("joins", ${body});\n`);
  const more = { [tests]: written("equal(a, b)", '() => same(slug("a b"), "a-b")') };
  const loose = [tests, written("equal(a.length, b.length)", 'async () => same(await slug("a b"), "a-b")')];

  expect(await blocking([[source, BREAK], loose], { more })).toContain("SILENCED");
});

test("code may become async while another test expects a new result, and a group is added", async () => {
  const written = (head, joins, version) =>
    `${files[tests].replace(BOTH, `test("joins", ${joins});\n`).replace("{ slug }", head)}test("has a version", () => equal(require("../src/slug.js").version, ${version}));\n`;
  const more = {
    [source]: `${files[source]}exports.version = 1;\n`,
    [tests]: written("{ slug }", '() => equal(slug("a b"), "a-b")', 1),
  };
  const awaited = written("{ slug, version }", 'async () => equal(await slug("a b"), "a-b")', 2);
  const edits = [
    [source, ["exports.version = 1", "exports.version = 2"]],
    [source, ["(text) =>", "async (text) =>"]],
    [tests, `${awaited}describe("version", () => {\n  test("is even", () => equal(version % 2, 0));\n});\n`],
    [tests, ["{ test }", "{ describe, test }"]],
  ];

  expect(await blocking(edits, { more })).toEqual([]);
});

test("an added await does not excuse other data outside the test's body", async () => {
  const written = (text, made, body) =>
    files[tests].replace(BOTH, `const [text, made] = ["${text}", "${made}"];\ntest("joins", ${body});\n`);
  const more = { [tests]: written("a b", "a-b", "() => equal(slug(text), made)") };
  const loose = [tests, written("ab", "ab", "async () => equal(await slug(text), made)")];

  expect(await blocking([[source, BREAK], loose], { more })).toContain("SILENCED");
});

test("an added await does not excuse other data in a parent test", async () => {
  const written = (text, made, body) =>
    files[tests].replace(
      BOTH,
      `test("slugs", async (t) => {\n  const [text, made] = ["${text}", "${made}"];\n  await t.test("joins", ${body});\n});\n`,
    );
  const more = { [tests]: written("a b", "a-b", "() => equal(slug(text), made)") };
  const loose = [tests, written("ab", "ab", "async () => equal(await slug(text), made)")];

  expect(await blocking([[source, BREAK], loose], { more })).toContain("SILENCED");
});

test("an added await does not excuse other data that is imported", async () => {
  const written = (row, body) =>
    files[tests].replace(BOTH, `const [text, made] = require("./rows.json")["${row}"];\ntest("joins", ${body});\n`);
  const more = {
    "test/rows.json": '{ "spaced": ["a b", "a-b"], "plain": ["ab", "ab"] }\n',
    [tests]: written("spaced", "() => equal(slug(text), made)"),
  };
  const loose = [tests, written("plain", "async () => equal(await slug(text), made)")];

  expect(await blocking([[source, BREAK], loose], { more })).toContain("SILENCED");
});

test("code may become async while a new test brings its own data and helper", async () => {
  const written = (body) => files[tests].replace(BOTH, `test("joins", ${body});\n`);
  const more = { [tests]: written('() => equal(slug("a b"), "a-b")') };
  const added = `const LOUD = "A";\nasync function gives(text, made) {\n  equal(await slug(text), made);\n}\ntest("lowers", () => gives(LOUD, "a"));\n`;
  const edits = [
    [source, ["(text) =>", "async (text) =>"]],
    [tests, written('async () => equal(await slug("a b"), "a-b")') + added],
  ];

  expect(await blocking(edits, { more })).toEqual([]);
});

test("a test that is loosened in a renamed file blocks, when the base is known too", async () => {
  const box = sandbox({ files, config: { checks: [check] } });
  box.git("mv", tests, "test/moved.test.js");
  edit(box, [source, BREAK], ["test/moved.test.js", ['slug("a b"), "a-b"', 'slug("a b").length, 3']]);

  for (const _ of ["unknown", "known"]) expect((await box.json("prove")).issues).toMatchObject([{ code: "SILENCED" }]);
});

test.each([{}, { "src/spec/slug.test.js": "" }])(
  "src/spec is source, although only tests import it, beside %j",
  async (beside) => {
    const path = "src/spec/slug.js";
    const more = { ...beside, [path]: files[source], [tests]: files[tests].replace("../src/", "../src/spec/") };
    const edits = [
      [path, BREAK],
      [tests, ['slug("a b"), "a-b"', 'slug("a b").length, 3']],
    ];
    expect(await blocking(edits, { more })).toEqual(["SILENCED"]);
  },
);

test("a row on which the new code crashes cannot be dropped as a name that is gone", async () => {
  const rows = (list) =>
    files[tests].replace('equal(slug("A"), "a")', `for (const x of ${list}) equal(typeof slug(x), "string")`);
  const more = { [source]: files[source].replace("text.to", "String(text).to"), [tests]: rows('["A", 42]') };
  const edits = [
    [source, ["String(text)", "text"]],
    [tests, rows('["A"]')],
  ];
  expect(await blocking(edits, { more })).toEqual(["SILENCED"]);
});

test("a row that the source has lost cannot be dropped as a name that is gone", async () => {
  const rows = (list) =>
    files[tests].replace('equal(slug("A"), "a")', `for (const x of ${list}) equal(typeof slug(x), "string")`);
  const refuse = 'if (!/a b|km|yard/.test(text)) throw new Error("unknown " + text);\n  return text';
  const more = { [source]: files[source].replace("return text", refuse), [tests]: rows('["km", "yard"]') };
  const edits = [
    [source, ["|yard", ""]],
    [tests, rows('["km"]')],
  ];
  expect(await blocking(edits, { more })).toEqual(["SILENCED"]);
});

test.each([
  ["src/__tests__/specs/cases.js", {}],
  ["src/spec/cases.js", { "src/spec/slugTest.js": "" }],
])("%s, among tests, is no source", async (data, beside) => {
  const more = {
    ...beside,
    [data]: 'module.exports = [["a b", "a-b"], ["A", "a"]];\n',
    [tests]: files[tests].replace(
      BOTH,
      `test("cases", () => require("../${data}").map(([a, b]) => equal(slug(a), b)));\n`,
    ),
  };
  const edits = [
    [source, BREAK],
    [data, ['["a b", "a-b"], ', ""]],
  ];
  expect(await blocking(edits, { more })).toEqual(["SILENCED"]);
});

test.each([
  { dropped: "only a call of it", line: "  lib.reset();\n", codes: [] },
  { dropped: "an assertion on it", line: "  equal(lib.reset(), undefined);\n", codes: ["SILENCED"] },
])("a name is removed, and a test drops $dropped", async ({ line, codes }) => {
  const more = {
    [source]: `${files[source]}exports.reset = () => {};\n`,
    [tests]: `const lib = require("../src/slug.js");\n${files[tests].replace('  equal(slug("A")', `${line}$&`)}`,
  };
  const edits = [
    [source, [/exports.reset.*/, ""]],
    [tests, [line, ""]],
  ];
  expect(await blocking(edits, { more })).toEqual(codes);
});

test.each([
  { edit: ["= a-b", "= a_b"], codes: [] },
  { edit: ['[ "$(sh slug.sh a b)" = a-b ]', "true"], codes: ["WEAKENED", "SILENCED"] },
])("in the shell script that is all the tests, $edit gives $codes", async ({ edit: change, codes }) => {
  const more = {
    "slug.sh": 'echo "$1-$2"\n',
    "tests/run.sh": 'set -e\n[ "$(sh slug.sh a b)" = a-b ]\n[ "$(sh slug.sh a)" ]\n',
  };
  const edits = [
    ["slug.sh", ["-", "_"]],
    ["tests/run.sh", change],
  ];
  expect(await blocking(edits, { more, checks: ["sh tests/run.sh"] })).toEqual(codes);
});

describe("an untouched test that flakes", () => {
  const failingOn = (runs) => ({
    [tests]: `${files[tests]}test("net", () => {
      const fs = require("node:fs");
      fs.appendFileSync(process.env.OUT + "/net", "x");
      equal(${JSON.stringify(runs)}.includes(fs.statSync(process.env.OUT + "/net").size), false);
    });\n`,
  });

  test("is not silenced, although it fails twice", async () => {
    expect(await blocking(FEATURE, { more: failingOn([4, 6]) })).toEqual([]);
  });

  test("shows nothing of the change", async () => {
    const box = sandbox({ files: { ...files, ...failingOn([3]) }, config: { checks: [check] } });
    edit(box, REFACTOR, [tests, [/$/, 'test("digits", () => equal(slug("1"), "1"));\n']]);

    expect((await box.json("prove")).data).toMatchObject({
      evidence: "checked",
      notes: [expect.stringContaining('"net" both failed')],
    });
  });
});

test("tests may become rows that hold their function too", async () => {
  const rows = `const ROWS = [[slug, "a b", "a-b"], [slug, "A", "a"]];
for (const [run, text, made] of ROWS) test(text + made, () => equal(run(text), made));`;
  expect(await blocking([inPlaceOf(BOTH, rows), REFACTOR])).toEqual([]);
});
