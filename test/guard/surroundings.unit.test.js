import { expect, test } from "vitest";
import { importsNothingNew } from "../../src/proof/guard/surroundings.ts";

test.each([
  ["a.test.js", 'const { a } = require("../lib");', 'import { a } from "../lib/index.js";', true],
  ["a.test.js", 'const { a } = require("../lib");', 'import { a } from "./fake.js";', false],
  ["test_a.py", '"""Tests."""\nfrom lib import a', '"""Tests."""\nfrom fake import a', false],
])("whether %s imports nothing new, from %j to %j", (path, old, now, expected) => {
  expect(importsNothingNew(path, old, now)).toBe(expected);
});

test.each([
  ["..", ["plugin.js"], true],
  ["..", ["other.js"], false],
  ["./fake", ["plugin.js"], false],
  ["lodash", ["plugin.js"], false],
])("a test may load %s in place of its module, when %j is gone: %s", (name, gone, expected) => {
  const [old, now] = ["../plugin", name].map((each) => `const a = require("${each}");`);

  expect(importsNothingNew("test/a.test.js", old, now, gone)).toBe(expected);
});
