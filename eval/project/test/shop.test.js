import assert from "node:assert/strict";
import { test } from "node:test";
import { describeLine, subtotal } from "../src/cart.js";
import { parseCsv } from "../src/csv.js";
import { paginate } from "../src/pages.js";
import { Stock } from "../src/stock.js";

const TEA = { sku: "tea", cents: 450, count: 2 };

test("a cart adds up its lines", () => {
  assert.equal(subtotal([TEA, TEA]), 1800);
  assert.equal(describeLine(TEA), "2 x tea $9.00");
});

test("a list has pages", () => {
  assert.deepEqual(paginate([1, 2, 3, 4], 2, 2), { items: [3, 4], pages: 2 });
});

test("CSV is read", () => {
  assert.deepEqual(parseCsv("tea,450\n"), [["tea", "450"]]);
});

test("an order leaves the stock", () => {
  const stock = new Stock();
  stock.add("tea", 3);
  stock.take([TEA]);
  assert.equal(stock.count("tea"), 1);
  assert.throws(() => stock.take([TEA]), /Not enough tea/);
});
