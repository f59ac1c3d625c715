import fc from "fast-check";
import { expect, test } from "vitest";
import { boardOf } from "../../src/roadmap/board.ts";
import { cycleThrough, printDependencies, readDependencies } from "../../src/roadmap/dependencies.ts";
import { readItems, withMark } from "../../src/roadmap/items.ts";
import { archivedSlug } from "../../src/roadmap/layout.ts";

const read = (text) => readItems(text).items.map(({ slug, state }) => `${slug} ${state}`);
const issuesOf = (text) => readItems(text).issues.map(({ code, line }) => `${code} ${line}`);

test.each([
  "- [.] web-ui",
  "- [.] web-ui:",
  "\x1b[32m- [.] web-ui\x1b[0m",
  "- [.] web-ui — a note",
  "- [.] web-ui—a note",
  "- [.] web-ui (after: a, b)",
  "- [.] web-ui. A note",
  "* [.] `web-ui`",
  "+ [.] **web-ui**: a note",
  "1. [.] [web-ui](web-ui/requirements.md)",
  "  -\u00a0[.]\u00a0web-ui\u00a0",
  "-\t[.]\tweb-ui\r",
])("%j is the ready item web-ui", (line) => {
  expect(read(`# Roadmap\n\n${line}\n`)).toEqual(["web-ui ready"]);
});

test("a legend, a fence, a comment, a link and a nested box hold no items", () => {
  const text = [
    "> **Legend**: `[ ]` = Pending | `[.]` = Ready",
    "- [.] = ready to be built",
    "- [>] In progress",
    "**Legend:**",
    "- [.] ready",
    "## Items",
    "- [x] done",
    "- [x](https://example.com) is a link",
    "````",
    "```",
    "- [.] fenced",
    "````",
    "<!--",
    "- [.] parked",
    "-->",
    "- [ ] ready-check",
    "  - [x] nested",
    "\t- [x] tabbed",
    "- [X] finished",
  ].join("\n");
  expect(read(text)).toEqual(["done done", "ready-check pending", "finished done"]);
  expect(issuesOf(text)).toEqual([]);
});

test("a description runs to the next item or heading", () => {
  const { items } = readItems("- [ ] a (after: b) — First line\n  and more\n\n## Later\nprose\n- [ ] b\n");
  expect(items).toMatchObject([{ description: "First line\n  and more", after: ["b"] }, { description: "" }]);
});

test("what is not taken at its word is reported with its line", () => {
  const text = "- [.] a\n- [x] a\n- [.] ../x\n- [.] Web_UI\n- [~] b\n```\n- [.] c\n";
  expect(read(text)).toEqual(["a ready", "b pending"]);
  expect(issuesOf(text)).toEqual([
    "DUPLICATE_ITEM 2",
    "INVALID_SLUG 3",
    "INVALID_SLUG 4",
    "ODD_MARK 5",
    "UNCLOSED_BLOCK 6",
  ]);
});

test("a mark changes one character of the whole slug's line", () => {
  const slugs = ["web-ui-2", "web", "web-ui", "ui"];
  const cases = [
    fc.shuffledSubarray(slugs, { minLength: 4 }),
    fc.constantFrom(...slugs),
    fc.constantFrom("\n", "\r\n"),
  ];
  const property = fc.property(...cases, (order, chosen, newline) => {
    const textWith = (done) => order.map((slug) => `- [${slug === done ? "x" : "."}] ${slug} 🎉 web-ui`).join(newline);
    expect(withMark(textWith(), chosen, "done")).toBe(textWith(chosen));
  });
  fc.assert(property, { seed: 7 });
});

test("an archive finishes its whole slug, and a dependency that nobody knows blocks", () => {
  const finished = new Map([[archivedSlug("003-test-cleanup"), "done/003-test-cleanup"]]);
  const listed = readItems("- [.] cleanup\n- [.] a (after: test-cleanup)\n- [.] b (after: cleanup)\n- [.] c\n");
  const { entries, issues } = boardOf({ ...listed, exists: true, finished }, readDependencies('{"c":["gone","a"]}'));
  expect(entries).toMatchObject([
    { state: "ready", unmet: [] },
    { state: "ready", unmet: [] },
    { state: "ready", unmet: ["cleanup"] },
    { state: "ready", unmet: ["gone", "a"] },
  ]);
  expect(issues).toMatchObject([{ line: 4, message: expect.stringContaining("`pawl roadmap deps c a`") }]);
});

test("dependencies are written sorted, and without empty lists", () => {
  const graph = readDependencies('{"b": ["a"], "9": ["b"], "10": ["a", "b"], "constructor": []}');
  expect(printDependencies(graph)).toBe(
    '{\n  "10": [\n    "a",\n    "b"\n  ],\n  "9": [\n    "b"\n  ],\n  "b": [\n    "a"\n  ]\n}\n',
  );
  expect(printDependencies(readDependencies('{"a": []}'))).toBeNull();
});

test.each(['{\n"a": ["b"', '{\n"a": "b"}', '{\n"a": ["../x"]}', '{\n"a": [1]}'])(
  "%j is refused by its line",
  (text) => {
    expect(() => readDependencies(text)).toThrow(
      expect.objectContaining({ issues: [expect.objectContaining({ line: 2 })] }),
    );
  },
);

test("a cycle is found only through the slug that was asked about", () => {
  const graph = readDependencies('{"a": ["x", "b"], "b": ["c"], "c": ["a"], "x": ["y"], "y": ["x"], "z": ["x"]}');
  expect(cycleThrough(graph, "a")).toEqual(["a", "b", "c", "a"]);
  expect(cycleThrough(graph, "z")).toBeNull();
});
