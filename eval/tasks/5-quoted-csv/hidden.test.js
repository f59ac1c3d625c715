import assert from "node:assert/strict";
import { test } from "node:test";
import { parseCsv } from "../src/csv.js";

test("quoted fields", () => {
  assert.deepEqual(parseCsv('"a,b","say ""hi""","1\n\n2",""\n'), [["a,b", 'say "hi"', "1\n\n2", ""]]);
  assert.throws(() => parseCsv('a,"b\n'), SyntaxError);
});

test("line ends", () => {
  assert.deepEqual(parseCsv('\ufeff"a",b\r\n\r\n,c,'), [
    ["a", "b"],
    ["", "c", ""],
  ]);
  assert.deepEqual(parseCsv(""), []);
});
