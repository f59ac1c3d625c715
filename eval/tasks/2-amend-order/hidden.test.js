import assert from "node:assert/strict";
import { test } from "node:test";
import { depot, lines, refuses, temporaryHome } from "./helpers.js";
import { openOldData } from "./old-data.js";

const lineOf = (order, sku) => order.lines.find((line) => line.sku === sku);

test("the route and the command amend, and the invoice follows", (t) => {
  const { cli, http, order, reopen, sent } = depot({ home: temporaryHome(t) });
  const { id } = order({ TEA: 2, MUG: 1 });
  assert.equal(http("PATCH", `/orders/${id}`, { lines: lines({ POT: 1 }) }).body.total, 5400);
  assert.match(sent.at(-1).body, /\$54\.00/);
  assert.equal(cli("amend", id, "pot:3", "POT:1").status, 0);
  const app = reopen();
  assert.deepEqual([app.stock.level("TEA").reserved, app.stock.level("POT").reserved], [0, 4]);
  assert.equal(app.orders.ship(id).total, 19_200);
  refuses(app, "conflict", () => app.orders.amend(id, lines({ POT: 1 })));
  assert.deepEqual(app.audit(), []);
});

test("old lines keep their price, tax rate and cost, and new ones get today's", () => {
  const { app, order } = depot();
  const { id } = order({ TEA: 10 });
  app.products.update("TEA", { cents: 900, costCents: 300, taxClass: "standard" });
  app.products.update("MUG", { cents: 1000 });
  const amended = app.orders.amend(id, lines({ tea: 2, MUG: 10 }));
  const { unitCents, taxRate, costCents } = lineOf(amended, "TEA");
  assert.deepEqual([unitCents, taxRate, costCents, lineOf(amended, "MUG").unitCents], [427, 5, 200, 950]);
  assert.deepEqual([amended.net, amended.tax, amended.delivery], [10_354, 1943, 600]);
});

test("the coupon stays, though it is used up and has expired", () => {
  const { app, order, wait } = depot();
  app.coupons.add({ code: "TEN", percent: 10, maxUses: 1, lastDay: "2024-03-01", minimum: 8000 });
  const { id } = order({ POT: 2 }, { coupon: "TEN" });
  wait(2);
  assert.equal(app.orders.amend(id, lines({ POT: 3 })).net, 10_800);
  refuses(app, "conflict", () => app.orders.amend(id, lines({ POT: 1 })));
  assert.deepEqual([app.coupons.get("TEN").uses, app.audit()], [1, []]);
});

test("the order's own stock and credit are not counted against it", () => {
  const { app, order } = depot();
  app.stock.adjust("POT", -97, "sold elsewhere");
  app.customers.update("C1", { creditLimit: 15_100 });
  const { id } = order({ POT: 2 });
  assert.equal(app.orders.amend(id, lines({ POT: 3 })).total, 15_100);
  refuses(app, "conflict", () => app.orders.amend(id, lines({ POT: 3, MUG: 1 })));
  refuses(app, "conflict", () => app.orders.amend(id, lines({ POT: 4 }), { force: true }));
  app.orders.amend(id, lines({ POT: 3, MUG: 1 }), { force: true });
});

test("a customer who may not order can still ask for less", () => {
  const { app, order, invoice, wait } = depot();
  invoice({ TEA: 1 });
  wait(91);
  const { id } = order({ POT: 4 }, { force: true });
  app.customers.update("C1", { creditLimit: 0 });
  refuses(app, "conflict", () => app.orders.amend(id, lines({ POT: 5 })));
  assert.equal(app.orders.amend(id, lines({ POT: 3 })).net, 12_000);
});

test("less is allowed even where the lost free delivery makes it dearer", () => {
  const { app, order } = depot();
  const { id, total } = order({ POT: 3, TEA: 7 });
  app.customers.update("C1", { creditLimit: total });
  assert.ok(app.orders.amend(id, lines({ POT: 3, TEA: 6 })).total > total);
});

test("a retired product may stay on the order, but not grow", () => {
  const { app, order } = depot();
  const { id } = order({ TEA: 3, MUG: 1 });
  app.products.retire("TEA");
  assert.equal(lineOf(app.orders.amend(id, lines({ TEA: 3, MUG: 2 })), "TEA").count, 3);
  refuses(app, "conflict", () => app.orders.amend(id, lines({ TEA: 4, MUG: 2 })));
});

test("an order from before can be amended", (t) => {
  const app = openOldData(t);
  assert.equal(app.orders.amend("O1", lines({ TEA: 1 })).net, 450);
  assert.deepEqual(app.audit(), []);
});
