import assert from "node:assert/strict";
import { test } from "node:test";
import { depot, lines, refuses } from "./helpers.js";
import { openOldData } from "./old-data.js";

function withKit() {
  const shop = depot();
  shop.app.products.add({ sku: "SET", name: "Tea set", cents: 5000, parts: lines({ pot: 1, MUG: 4 }) });
  return { ...shop, levels: (field) => ["POT", "MUG", "TEA"].map((sku) => shop.app.stock.level(sku)[field]) };
}

test("a kit is never on the shelves", () => {
  const { app, order, http } = withKit();
  assert.equal(app.stock.level("SET").available, 25);
  order({ MUG: 1 });
  assert.equal(http("GET", "/products/SET").body.available, 24);
  refuses(app, "invalid", () => app.stock.adjust("SET", 1, "found"));
  refuses(app, "invalid", () => app.purchases.create({ supplier: "Sets & Co", lines: lines({ SET: 1 }) }));
  refuses(app, "invalid", () => app.products.add({ sku: "BIG", name: "Big", cents: 1, parts: lines({ SET: 2 }) }));
  refuses(app, "invalid", () => app.products.update("SET", { parts: lines({ SET: 1 }) }));
  refuses(app, "invalid", () => app.products.update("TEA", { parts: lines({ MUG: 1 }) }));
  assert.deepEqual([app.reports.valuation().total, app.audit()], [310_000, []]);
});

test("a kit and its part draw on the same stock, and the parts are picked", () => {
  const { app, order, levels } = withKit();
  refuses(app, "conflict", () => order({ SET: 25, MUG: 1 }));
  const { id } = order({ SET: 2, MUG: 1 });
  assert.deepEqual([levels("reserved"), app.audit()], [[2, 9, 0], []]);
  assert.deepEqual(
    app.reports.pickList().map(({ sku, count, orders }) => [sku, count, orders]),
    [
      ["MUG", 9, [id]],
      ["POT", 2, [id]],
    ],
  );
  assert.deepEqual(
    app.orders.ship(id).lines.map(({ sku }) => sku),
    ["SET", "MUG"],
  );
  assert.deepEqual([levels("onHand"), app.audit()], [[98, 91, 100], []]);
});

test("weight and cost follow the parts", () => {
  const { app, invoice } = withKit();
  app.products.update("POT", { grams: 3000, costCents: 3000 });
  assert.equal(invoice({ SET: 2 }).delivery, 1100);
  assert.deepEqual(
    app.reports.sales().map(({ sku, margin }) => [sku, margin]),
    [["SET", 800]],
  );
});

test("importing an export leaves a kit as it is", () => {
  const { app, invoice, levels } = withKit();
  assert.equal(app.catalogCsv.import(app.catalogCsv.export()).unchanged, 4);
  app.products.update("MUG", { costCents: 500 });
  assert.equal(invoice({ SET: 1 }).lines[0].costCents, 4500);
  assert.deepEqual(levels("onHand"), [99, 96, 100]);
});

test("what was ordered before a change is shipped, cancelled and returned as it was", () => {
  const { app, order, invoice, levels } = withKit();
  const [sold, toShip, toCancel] = [invoice({ SET: 2 }), order({ SET: 1 }), order({ SET: 1 })];
  app.products.update("SET", { parts: lines({ TEA: 3 }) });
  order({ SET: 1 });
  assert.deepEqual([levels("reserved"), app.audit()], [[2, 8, 3], []]);
  assert.deepEqual(
    app.reports.pickList().map(({ count }) => count),
    [8, 2, 3],
  );
  app.orders.cancel(toCancel.id);
  const late = app.orders.ship(toShip.id);
  app.returns.accept(sold.id, [
    { sku: "SET", count: 1 },
    { sku: "SET", count: 1, damaged: true },
  ]);
  app.returns.accept(late.id, lines({ SET: 1 }));
  assert.deepEqual([levels("onHand"), levels("reserved"), app.audit()], [[99, 96, 100], [0, 0, 3], []]);
});

test("orders and invoices from before go on", (t) => {
  const app = openOldData(t);
  app.products.add({ sku: "SET", name: "Tea set", cents: 5000, parts: lines({ POT: 1, MUG: 4 }) });
  app.orders.ship("O1");
  app.returns.accept("I1", lines({ POT: 1 }));
  assert.deepEqual([app.stock.level("SET").available, app.stock.level("POT").onHand, app.audit()], [24, 100, []]);
});
