import assert from "node:assert/strict";
import { test } from "node:test";
import { depot, lines, refuses } from "./helpers.js";

const found = (app, query) => app.search.find(query).map(({ sku }) => sku);

test("a product is checked when it is added", () => {
  const { app } = depot();
  refuses(app, "conflict", () => app.products.add({ sku: "tea", name: "Again", cents: 1 }));
  refuses(app, "invalid", () => app.products.add({ sku: "JAM", name: "Jam", cents: 1.5 }));
  refuses(app, "invalid", () => app.products.add({ sku: "JAM", cents: 1 }));
});

test("search follows the catalogue", () => {
  const { app } = depot();
  assert.deepEqual(found(app, "tea"), ["TEA", "POT"]);
  app.products.retire("POT");
  app.products.update("MUG", { name: "Téa mug" });
  assert.deepEqual(found(app, "tea"), ["MUG", "TEA"]);
});

test("an import adds and updates", () => {
  const { app } = depot();
  const counts = app.catalogCsv.import("sku,name,price\nJAM,Plum jam,3.20\ntea,,5\nMUG,,9.99\n");
  assert.deepEqual([counts.added, counts.updated, counts.unchanged], [1, 1, 1]);
  assert.equal(app.products.get("TEA").cents, 500);
  assert.equal(app.catalogCsv.import(app.catalogCsv.export()).unchanged, 4);
});

test("an import with a bad row does nothing", () => {
  const { app } = depot();
  found(app, "jam");
  refuses(app, "invalid", () => app.catalogCsv.import("sku,name,price\nJAM,Plum jam,3.20\nTEA,,cheap\n"));
  assert.deepEqual(found(app, "jam"), []);
});

test("reserved stock cannot be written off", () => {
  const { app, order } = depot();
  order({ TEA: 90 });
  refuses(app, "conflict", () => app.stock.adjust("TEA", -11, "mice"));
  assert.deepEqual(app.stock.stocktake({ TEA: 95, MUG: 100 }), [{ sku: "TEA", count: -5 }]);
});

test("what is on its way is not suggested again", () => {
  const { app } = depot();
  app.products.update("TEA", { reorderAt: 120, reorderCount: 50 });
  assert.deepEqual(app.purchases.suggest(), lines({ TEA: 50 }));
  const { id } = app.purchases.create({ supplier: "Leaf & Co", lines: app.purchases.suggest() });
  assert.deepEqual(app.purchases.suggest(), []);
  assert.equal(app.purchases.receive(id, lines({ TEA: 20 })).status, "open");
  assert.equal(app.purchases.receive(id).status, "received");
  assert.equal(app.stock.level("TEA").onHand, 150);
});
