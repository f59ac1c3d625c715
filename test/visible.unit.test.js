import { expect, test } from "vitest";
import { visible } from "../src/text/visible.ts";

test.each([
  "a\n<!-- SECRET\n\nSECRET --> b",
  "a <!-- SECRET\nSECRET --> b",
  "a\n\n<!-- SECRET, never closed",
  "<div>a <!-- SECRET, never closed\n\nSECRET",
  "> - <!-- SECRET -->",
  "a <!\u200b-- SECRET --> b",
  "a \\`<!-- SECRET -->` b",
  "<div>\n`<!-- SECRET -->`\n</div>",
  "<div>\n```\n<!-- SECRET -->\n```\n</div>",
  "a <?SECRET?> <![CDATA[SECRET]]> b",
  "[//]: # (SECRET)",
  "[SECRET]: https://example.com",
  '[a](https://example.com "SECRET")',
  "![SECRET](https://example.com/a.png)",
  '<img alt="SECRET" src="https://example.com/a.png">',
  'a <span hidden>SECRET</span> <a title="SECRET">b</a>',
  `a ${[..."SECRET"].map((letter) => String.fromCodePoint(0xe0000 + letter.charCodeAt(0))).join("")}`,
])("what a reader of %j does not see is dropped", (markdown) => {
  expect(visible(markdown)).not.toMatch(/SECRET|[\u{e0000}-\u{e007f}]/u);
});

test.each([
  "Use `<!-- this -->` here",
  '```html\n<a href="x"><!-- kept --></a>\n```',
  "It hangs on an unclosed <!-- in a page.\n\n## Expected\nIt ends at --> or at the page's end",
  "Try\n\n    <!-- indented -->\n\n> ```\n> <!-- quoted -->\n> ```",
  "If a < b and b > c, use List<String>",
  "Ünïcode, 日本語, ❤️ and 👩‍💻",
  "See [the spec][1]\n\n[1]: https://example.com",
])("%j stays as it is", (markdown) => {
  expect(visible(markdown)).toBe(markdown);
});

test("an uploaded image keeps its address", () => {
  expect(visible('<img width="9" alt="x" src="https://example.com/1" />')).toBe("![image](https://example.com/1)");
});
