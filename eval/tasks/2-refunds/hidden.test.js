import assert from "node:assert/strict";
import { test } from "node:test";
import { describeLine } from "../src/cart.js";
import { formatCents } from "../src/money.js";

test("negative amounts", () => {
  assert.deepEqual([-1250, -5, -100, -0, 7].map(formatCents), ["-$12.50", "-$0.05", "-$1.00", "$0.00", "$0.07"]);
  assert.equal(describeLine({ sku: "tea", cents: 450, count: -1 }), "-1 x tea -$4.50");
});
