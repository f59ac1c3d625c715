import fc from "fast-check";
import { expect, test } from "vitest";
import { filesOf, shownRuns } from "../../src/text/shown-patch.ts";
import { cut, Typesetter, widthOf } from "../../src/tui/lines.ts";
import { Prompt } from "../../src/tui/prompt.ts";
import { forButtons } from "../../src/web/board/messages.ts";
import { diffOf } from "../../src/web/report/diff.ts";
import { html } from "../../src/web/report/html.ts";
import { workingMs } from "../../src/web/report/timeline.ts";

const PIECES = [
  "a",
  "word",
  " ",
  "   ",
  "- ",
  "限",
  "🚦",
  "e\u0301",
  "👩‍💻",
  "\t",
  "\n",
  "\r",
  "\x1b[31m",
  "\x07",
  "\u202e",
];
const text = fc.array(fc.constantFrom(...PIECES), { maxLength: 80 }).map((pieces) => pieces.join(""));
const widths = fc.integer({ min: 8, max: 60 });
const SEEDED = { seed: 6, numRuns: 200 };

test("any text is set within its width, with no control character and no letter lost", () => {
  const type = new Typesetter((same) => same);
  const letters = (all) => all.replaceAll("\x1b[31m", "").replace(/[^\p{L}]/gu, "");
  fc.assert(
    fc.property(text, widths, (given, width) => {
      const rows = type.rows([{ text: given, lead: [["> "]] }], width);
      const shown = rows.flatMap((row) => row.map(([part]) => part)).join("");
      expect(Math.max(...rows.map(widthOf))).toBeLessThanOrEqual(width);
      expect(shown).not.toMatch(/[\p{Cc}\u202e]/u);
      expect(letters(shown.normalize())).toBe(letters(given.normalize()));
      expect(widthOf(cut([[type.phrase(given)], ["tail"]], width))).toBeLessThanOrEqual(width);
    }),
    SEEDED,
  );
});

test("a prompt edits whole characters, and keeps its cursor in view", () => {
  const prompt = new Prompt({ label: "", submit() {} });
  prompt.insert("one two 👩‍💻!");
  for (const key of [{ name: "left" }, { name: "backspace" }, { name: "w", ctrl: true }, { sequence: "限" }])
    prompt.edit(key);
  expect(prompt.text).toBe("one 限!");
  prompt.insert("长".repeat(50));
  expect(
    prompt
      .row(12)
      .map(([part]) => part)
      .join(""),
  ).toBe("> …长长长▌!");
});

test("whatever is put into a page is text", () => {
  expect(html`<p title="${`"'`}">${["<b>&\x1b[1m", html`<i>${0}</i>`, false, null]}</p>`.text).toBe(
    '<p title="&quot;&#39;">&lt;b&gt;&amp;<i>0</i></p>',
  );
});

test("a patch is read with its line numbers, and a large file gives way to a small one", () => {
  const patch = [
    "diff --git a/lock b/lock",
    "new file mode 100644",
    "@@ -0,0 +1,100 @@",
    ...Array(100).fill("+0123456789"),
    "diff --git a/a b/c.js b/a b/c.js",
    "--- a/a b/c.js",
    "+++ b/a b/c.js",
    "@@ -7,2 +9,2 @@",
    " same",
    "--- a comment",
    "+diff --git a/x b/x",
    "diff --git a/old.png b/new.png",
    "rename from old.png",
    "rename to new.png",
    "Binary files a/old.png and b/new.png differ",
  ].join("\n");
  const [lock, code, picture] = filesOf(patch, 500);
  expect(lock).toMatchObject({ path: "lock", notes: ["new"], added: 100 });
  expect(lock.leftOut).toBeGreaterThan(50);
  expect(code).toMatchObject({ path: "a b/c.js", added: 1, removed: 1, leftOut: 0 });
  expect(code.runs.slice(1).map(({ kind, from }) => `${kind} ${from}`)).toEqual(["same 9", "removed 8", "added 10"]);
  expect(picture).toMatchObject({ path: "new.png", notes: ["renamed from old.png", "binary"] });
});

const edited = (old, now) => filesOf(`diff --git a/a.js b/a.js\n@@ -1 +1 @@\n-${old}\n+${now}`, 1e6);

test.each([
  ["inside one long word", "QUJD".repeat(3000), "x", "y"],
  ["of many words", "a = 1; ".repeat(2000), `${"b + ".repeat(50)}b`, `${"c - ".repeat(50)}c`],
])("an edit far along a line, %s, is shown and marked", (_, start, old, now) => {
  const [file] = edited(`${start}${old}END`, `${start}${now}END`);
  const marked = shownRuns(file)
    .slice(1)
    .map(({ lines, edits }) => lines[0].slice(...edits[0][0]));
  expect(marked).toEqual([old, now]);
});

test("a comment on a removed line stays beside that line once it is put back", () => {
  const hunk = "@@ -1,3 +1,3 @@\n+top\n kept\n between\n-other\n";
  const files = filesOf(`diff --git a/a.txt b/a.txt\n--- a/a.txt\n+++ b/a.txt\n${hunk}`, 1000);
  const comment = { madeOn: 1, step: "revise-1", text: "Keep it", answer: "Done", isAnswered: true };
  const notes = [{ path: "a.txt", line: 1, isOld: true, code: "-kept", comment }];
  const shown = diffOf({ base: "a", commit: "b", files, notes }, {});
  expect(html`${shown}`.text).toContain(' kept</pre><div class="thread">');
});

test("a comment whose line is not shown stands apart, and not under a line with the same text", () => {
  const hunk = "@@ -1,2 +1,3 @@\n+top\n function a() {\n   return null;\n";
  const files = filesOf(`diff --git a/a.js b/a.js\n--- a/a.js\n+++ b/a.js\n${hunk}`, 1000);
  const comment = { madeOn: 9, step: "revise-1", text: "Throw here", answer: "Done", isAnswered: true };
  for (const line of [4, 10]) {
    const notes = [{ path: "a.js", line, code: "+  return null;", comment }];
    const { text } = html`${diffOf({ base: "a", commit: "b", files, notes }, {})}`;
    expect(text).toContain("On what was line 9 of a.js");
    expect(text).not.toContain('</pre><div class="thread">');
  }
});

test("an untested line is marked although it is too long to be shown whole", () => {
  const [old, now] = ["old", "now"].map((word) => `${"first, ".repeat(100)}${word}`);
  const notes = [{ path: "a.js", line: 1, code: `+${now}` }];
  const shown = diffOf({ base: "a", commit: "b", files: edited(old, now), notes }, {});
  expect(html`${shown}`.text).toContain('class="added untested"');
});

test.each([
  ["Undid a.\nKept on b.\nTo bring it back: pawl retry t --step a", "Undid a.\nKept on b."],
  ["t is complete. To change it: pawl revise t …", "t is complete."],
  ["Give the answer: pawl answer t …", "Give the answer."],
  ["Give the answer: pawl answer t yes. Nothing is lost.", "Give the answer. Nothing is lost."],
  ["It is not waiting. See `pawl status t`.", "It is not waiting."],
  ["It has no checks. Run `pawl init`.", "It has no checks. Run `pawl init`."],
])("the board leaves out advice to type what a button does: %j", (message, shown) => {
  expect(forButtons(message)).toBe(shown);
});

test("working time counts parallel jobs once, and a night's wait not at all", () => {
  const night = 8 * 3_600_000;
  const spans = [
    [0, 5000],
    [1000, 3000],
    [night, night + 2000],
  ];
  expect(workingMs(spans.map(([start, end]) => ({ start, end })))).toBe(7000);
});

test("a file whose mode changes is not the one that was viewed", () => {
  const versionWith = (mode) => filesOf(`diff --git a/a b/a\n${mode}index 1111111..2222222\n`, 1000)[0].version;
  expect(versionWith("old mode 100644\nnew mode 100755\n")).not.toBe(versionWith(""));
  expect(versionWith("new file mode 100644\n")).toBe(versionWith(""));
});

test("a line with many edits is shown whole, and one that is cut comes with the command for it", () => {
  const shown = (count) => {
    const [old, now] = ["a", "b"].map((value) => `{${`"key": "${value}", `.repeat(count)}"last": "${value}${value}"}`);
    return html`${diffOf({ base: "a", commit: "b", files: edited(old, now) }, {})}`.text;
  };
  expect(shown(2000)).toContain("bb");
  expect([shown(2000), shown(10_000)].map((page) => page.includes("git diff a b"))).toEqual([false, true]);
});
