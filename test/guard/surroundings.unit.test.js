import { expect, test } from "vitest";
import { importsNoFake } from "../../src/proof/guard/surroundings.ts";

test.each([
  ["test/a.test.js", 'const { a } = require("../lib");', 'import { a } from "../lib/index.js";', true],
  ["test/a.test.js", 'const { a } = require("../lib");', 'import { a } from "./fake.js";', false],
  ["test/a.test.js", 'const a = require("../plugin");', 'const a = require("..");', true],
  ["test/a.test.js", 'const a = require("../lib");', 'const a = require("lodash");', false],
  ["test_a.py", '"""Tests."""\nfrom lib import a', '"""Tests."""\nfrom fake import a', false],
])("whether %s imports no fake, from %j to %j", (path, old, now, expected) => {
  expect(importsNoFake(path, old, now)).toBe(expected);
});
