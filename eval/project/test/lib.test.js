import assert from "node:assert/strict";
import { test } from "node:test";
import { formatCsv, parseCsv } from "../src/lib/csv.js";
import { addDays, daysBetween, isDate } from "../src/lib/dates.js";
import { allocate, formatMoney, parseAmount } from "../src/lib/money.js";

test("amounts are read and written", () => {
  assert.deepEqual(["4.5", "$1,200", "-0.07"].map(parseAmount), [450, 120_000, -7]);
  assert.deepEqual([5, -1250].map(formatMoney), ["$0.05", "-$12.50"]);
  assert.throws(() => parseAmount("1.234"), { code: "invalid" });
});

test("an amount is split without losing a cent", () => {
  assert.deepEqual(allocate(100, [1, 1, 1]), [33, 34, 33]);
  assert.deepEqual(allocate(0, [0, 0]), [0, 0]);
});

test("dates know the calendar", () => {
  assert.equal(addDays("2024-02-28", 2), "2024-03-01");
  assert.equal(daysBetween("2023-12-31", "2024-01-02"), 2);
  assert.equal(isDate("2023-02-29"), false);
});

test("CSV keeps quotes, commas and line ends", () => {
  const records = [
    { a: 'say "hi", twice', b: "one\ntwo" },
    { a: "x", b: "" },
  ];
  assert.deepEqual(parseCsv(formatCsv(["a", "b"], records)), records);
  assert.deepEqual(parseCsv("a,b\r\n1,"), [{ a: "1", b: "" }]);
});
