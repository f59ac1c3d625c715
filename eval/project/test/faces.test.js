import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { createApp } from "../src/app.js";
import { depot, lines, temporaryHome } from "./helpers.js";

test("the command takes an order to its invoice", (t) => {
  const home = temporaryHome(t);
  const { cli, reopen } = depot({ home });
  assert.equal(cli("order", "C1", "POT:1").stdout, "O1  $54.00\n");
  assert.equal(cli("ship", "O1").stdout, "I1  $54.00\n");
  assert.deepEqual(cli("ship", "O9"), { status: 1, stdout: "", stderr: "No such order: O9\n" });
  assert.match(readFileSync(join(home, "mail.jsonl"), "utf8"), /Invoice I1/);
  assert.equal(reopen().stock.level("POT").onHand, 99);
});

test("a data file of the first version opens", (t) => {
  const file = join(temporaryHome(t), "depot.json");
  const products = { TEA: { sku: "TEA", name: "Tea", cents: 100, costCents: 50, grams: 1, active: true } };
  const customers = { C1: { id: "C1", name: "Ada", email: "a@b", region: "home", termsDays: 30, creditLimit: null } };
  writeFileSync(file, JSON.stringify({ version: 1, tables: { products, customers } }));
  assert.equal(createApp({ file }).pricing.quote({ customerId: "C1", lines: lines({ TEA: 1 }) }).tax, 20);
});

test("the server wants its key, and turns failures into statuses", () => {
  const { http } = depot();
  assert.equal(http("GET", "/products", null, { authorization: "Bearer guess" }).status, 401);
  assert.equal(http("GET", "/products/tea").body.available, 100);
  assert.equal(http("GET", "/nothing").status, 404);
  assert.equal(http("POST", "/orders", { customerId: "C1", lines: [] }).status, 400);
});

test("a POST that is sent twice is done once", () => {
  const { app, http, sent } = depot();
  const post = () =>
    http("POST", "/orders", { customerId: "C1", lines: lines({ TEA: 1 }) }, { "idempotency-key": "1" });
  assert.deepEqual(post(), post());
  assert.deepEqual([app.orders.list().length, sent.length], [1, 1]);
});
