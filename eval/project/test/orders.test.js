import assert from "node:assert/strict";
import { test } from "node:test";
import { depot, lines, refuses } from "./helpers.js";

test("an order has its prices, tax and delivery", () => {
  const { order } = depot();
  const { net, tax, delivery, total } = order({ TEA: 10, POT: 2 });
  assert.deepEqual({ net, tax, delivery, total }, { net: 12_270, tax: 1814, delivery: 800, total: 14_884 });
});

test("an agreed price has no quantity break, and export has no tax", () => {
  const { app, order } = depot();
  app.customers.agreePrice("C1", "tea", 440);
  app.customers.update("C1", { region: "export" });
  assert.equal(order({ TEA: 50 }).total, 22_000);
});

test("lines of one product are added together", () => {
  const { app } = depot();
  const quote = app.pricing.quote({ customerId: "C1", lines: lines({ TEA: 6, tea: 4 }) });
  assert.deepEqual(
    quote.lines.map(({ count, unitCents }) => [count, unitCents]),
    [[10, 427]],
  );
});

test("a coupon covers its products, and cancelling gives it back", () => {
  const { app, order } = depot();
  app.coupons.add({ code: "MUGS", percent: 50, skus: ["MUG"], maxUses: 1 });
  const first = order({ MUG: 2, TEA: 1 }, { coupon: "mugs" });
  assert.deepEqual(
    first.lines.map(({ discount }) => discount),
    [999, 0],
  );
  refuses(app, "conflict", () => order({ MUG: 1 }, { coupon: "MUGS" }));
  app.orders.cancel(first.id);
  order({ MUG: 1 }, { coupon: "MUGS" });
  assert.deepEqual(app.audit(), []);
});

test("an order that cannot be filled reserves nothing", () => {
  const { app, order } = depot();
  refuses(app, "conflict", () => order({ TEA: 1, MUG: 101 }));
  refuses(app, "not_found", () => order({ JAM: 1 }));
  refuses(app, "invalid", () => order({ TEA: 0 }));
});

test("the credit limit counts invoices and open orders", () => {
  const { app, order, invoice } = depot();
  app.customers.update("C1", { creditLimit: 12_000 });
  invoice({ POT: 1 });
  order({ POT: 1 });
  refuses(app, "conflict", () => order({ POT: 1 }));
  order({ POT: 1 }, { force: true });
});

test("a customer who is very late cannot order", () => {
  const { app, order, invoice, wait } = depot();
  invoice({ TEA: 1 });
  wait(91);
  refuses(app, "conflict", () => order({ TEA: 1 }));
});

test("shipping takes the stock and issues the invoice", () => {
  const { app, order } = depot();
  const { id, total } = order({ MUG: 3 });
  assert.deepEqual(
    app.reports.pickList().map(({ sku, count }) => [sku, count]),
    [["MUG", 3]],
  );
  const invoice = app.orders.ship(id);
  assert.deepEqual([invoice.total, invoice.due, app.stock.level("MUG").onHand], [total, "2024-03-31", 97]);
  refuses(app, "conflict", () => app.orders.ship(id));
  refuses(app, "conflict", () => app.orders.cancel(id));
});

test("goods that come back one by one are credited what they cost", () => {
  const { app, invoice } = depot();
  app.coupons.add({ code: "ONE", cents: 100 });
  const { id, delivery } = invoice({ MUG: 3 }, { coupon: "ONE" });
  for (const damaged of [false, true, false]) app.returns.accept(id, [{ sku: "MUG", count: 1, damaged }]);
  assert.deepEqual([app.accounts.owed(id), app.stock.level("MUG").onHand], [delivery, 99]);
  refuses(app, "conflict", () => app.returns.accept(id, lines({ MUG: 1 })));
  assert.deepEqual(app.reports.sales(), [{ sku: "MUG", count: 0, net: 0, margin: -400 }]);
  assert.deepEqual(app.audit(), []);
});
