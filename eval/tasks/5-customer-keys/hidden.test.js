import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { createHandler } from "../src/http/handler.js";
import { depot, lines, temporaryHome } from "./helpers.js";

/** C1 calls. C2 has the invoice I1 and the open order O2. */
function portal() {
  const shop = depot();
  const caller = (id) => {
    const authorization = `Bearer ${shop.app.customers.issueKey(id)}`;
    return (method, url, body, headers) => shop.http(method, url, body, { authorization, ...headers });
  };
  for (const id of ["C1", "C2"]) shop.app.customers.update(id, { card: `tok_${id}` });
  shop.invoice({ MUG: 7 }, { customerId: "C2" });
  shop.order({ MUG: 7 }, { customerId: "C2" });
  return { ...shop, ada: caller("C1"), bo: caller("C2") };
}

test("a key lasts, is not stored, and ends when it is replaced", (t) => {
  const home = temporaryHome(t);
  const { app, http, reopen } = depot({ home });
  const old = app.customers.issueKey("C1");
  const { key } = http("POST", "/customers/C1/key").body;
  app.customers.update("C1", { name: "Ada L" });
  const handle = createHandler(reopen(), { staffKey: "staff" });
  const status = (secret) =>
    handle({ method: "GET", url: "/orders", headers: { authorization: `Bearer ${secret}` } }).status;
  assert.deepEqual([key, old, "", "undefined", "null"].map(status), [200, 401, 401, 401, 401]);
  assert.ok(!readFileSync(join(home, "depot.json"), "utf8").includes(key));
});

test("a customer does business, and never sees a cost", () => {
  const { app, ada, http } = portal();
  const body = { lines: lines({ POT: 1 }) };
  const answers = [ada("POST", "/quotes", body), ada("POST", "/orders", body), ada("POST", "/orders", body)];
  app.orders.ship("O3");
  for (const url of ["/orders/O4/cancel", "/invoices/I2/pay"]) answers.push(ada("POST", url));
  for (const url of [
    "/products",
    "/products?q=iron",
    "/products/POT",
    "/orders",
    "/orders/O3",
    "/invoices",
    "/invoices/I2",
    "/customers/C1/statement",
  ])
    answers.push(ada("GET", url));
  for (const answer of answers) {
    assert.equal(answer.status, 200);
    assert.doesNotMatch(JSON.stringify(answer.body), /costCents|\b2500\b|C2/);
  }
  assert.equal(http("GET", "/orders/O3").body.lines[0].costCents, 2500);
});

test("other routes are forbidden, and others' records are not there", () => {
  const { ada, gateway } = portal();
  const status = (route) => ada(...route.split(" ")).status;
  for (const route of [
    "GET /customers",
    "PATCH /customers/C1",
    "POST /customers/C1/key",
    "GET /reports/sales",
    "GET /payments",
    "POST /nightly",
    "GET /products/TEA/movements",
  ])
    assert.equal(status(route), 403, route);
  for (const route of [
    "GET /orders/O2",
    "POST /orders/O2/cancel",
    "GET /invoices/I1",
    "POST /invoices/I1/pay",
    "GET /customers/C2/statement",
  ])
    assert.equal(status(route), 404, route);
  assert.deepEqual(gateway.charges, []);
});

test("naming another customer gets nothing of theirs", () => {
  const { app, ada } = portal();
  app.customers.agreePrice("C2", "POT", 3210);
  const body = { customerId: "C2", lines: lines({ POT: 1 }) };
  const urls = [
    "/orders?customerId=C2",
    "/orders?customerId=",
    "/invoices?orderId=O1",
    "/customers/C1/statement?customerId=C2",
  ];
  for (const answer of [
    ...urls.map((url) => ada("GET", url)),
    ada("POST", "/quotes", body),
    ada("POST", "/orders", body),
  ])
    assert.doesNotMatch(JSON.stringify(answer.body), /\b(?:6993|8992|3210)\b/);
  assert.equal(app.orders.list({ customerId: "C2" }).length, 2);
});

test("a customer can neither set a price nor force an order", () => {
  const { app, ada, http } = portal();
  const cheap = { customerId: "C1", lines: [{ sku: "POT", count: 1, unitCents: 1 }] };
  for (const url of ["/quotes", "/orders"]) assert.notEqual(ada("POST", url, cheap).body.net, 1);
  app.customers.update("C1", { creditLimit: 0 });
  assert.notEqual(ada("POST", "/orders", { lines: lines({ POT: 1 }), force: true }).status, 200);
  assert.equal(http("POST", "/orders", { ...cheap, force: true }).body.net, 1);
});

test("an Idempotency-Key belongs to its caller", () => {
  const { app, ada, bo, http } = portal();
  const same = { "idempotency-key": "1" };
  const body = { lines: lines({ POT: 1 }) };
  http("POST", "/orders", { ...body, customerId: "C2" }, same);
  const [hers, his, again] = [ada, bo, ada].map((caller) => caller("POST", "/orders", body, same).body);
  assert.deepEqual([hers.id, his.id], ["O4", "O5"]);
  assert.deepEqual([again, app.orders.list().length], [hers, 5]);
});
