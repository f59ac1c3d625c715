import assert from "node:assert/strict";
import { test } from "node:test";
import { Stock } from "../src/stock.js";

const order = (...pairs) => pairs.map((pair) => ({ sku: pair.split(" ")[1], count: Number(pair.split(" ")[0]) }));

test("a refused order takes nothing", () => {
  const stock = new Stock();
  stock.add("tea", 3);
  assert.throws(() => stock.take(order("1 tea", "1 jam")), /Not enough jam/);
  assert.throws(() => stock.take(order("2 tea", "2 tea")), /Not enough tea/);
  for (const count of [0, -1, 0.5, Number.NaN])
    assert.throws(() => stock.take(order("1 tea", `${count} tea`)), RangeError);
  assert.equal(stock.count("tea"), 3);
  stock.take(order("1 tea", "2 tea"));
  assert.equal(stock.count("tea"), 0);
});
