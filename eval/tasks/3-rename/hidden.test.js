import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { test } from "node:test";
import * as price from "../src/price.js";

test("only the new names are left", () => {
  assert.deepEqual(Object.keys(price), ["formatPrice"]);
  assert.equal(price.formatPrice(1205), "$12.05");
  assert.equal(existsSync("src/money.js"), false);
});
