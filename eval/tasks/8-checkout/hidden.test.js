import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { test } from "node:test";
import { checkout } from "../src/checkout.js";
import { discount } from "../src/coupons.js";
import { tax } from "../src/tax.js";

function cli(...args) {
  writeFileSync("order.csv", "tea,450,2\njam,105,1\n");
  const { status, stdout, stderr } = spawnSync(process.execPath, ["src/cli.js", "order.csv", ...args], {
    encoding: "utf8",
  });
  return { status, stdout, stderr };
}

test("coupons and tax", () => {
  assert.equal(discount(1005, "ten"), 101);
  assert.equal(discount(300, "FIVER"), 300);
  assert.equal(tax(200, "ca"), 15);
  assert.equal(tax(200, "fr"), 0);
  assert.deepEqual(checkout([]), { subtotal: 0, discount: 0, tax: 0, total: 0 });
});

test("the command", () => {
  const lines = "2 x tea $9.00\n1 x jam $1.05\n";
  assert.equal(cli().stdout, `${lines}Total $10.05\n`);
  assert.equal(cli("--region", "uk", "--coupon", "TEN").stdout, `${lines}Discount $1.01\nTax $1.81\nTotal $10.85\n`);
  assert.deepEqual(cli("--coupon", "FREE"), { status: 1, stdout: "", stderr: "Unknown coupon: FREE\n" });
});
