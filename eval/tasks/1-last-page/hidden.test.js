import assert from "node:assert/strict";
import { test } from "node:test";
import { paginate } from "../src/pages.js";

test("a page that is not full counts", () => {
  assert.deepEqual(paginate([1, 2, 3, 4, 5], 3, 2), { items: [5], pages: 3 });
  assert.equal(paginate([1], 1, 10).pages, 1);
  assert.equal(paginate([], 1, 10).pages, 0);
});
