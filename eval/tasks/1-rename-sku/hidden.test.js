import assert from "node:assert/strict";
import { test } from "node:test";
import { depot, lines, refuses, temporaryHome } from "./helpers.js";

const counts = (rows) => rows.map(({ sku, count }) => [sku, count]);

test("the command and the route rename, and every old SKU still works", (t) => {
  const { cli, http, reopen } = depot({ home: temporaryHome(t) });
  assert.equal(http("POST", "/products/tea/rename", { sku: "chai" }).body.sku, "CHAI");
  assert.equal(cli("rename", "CHAI", "LEAF").status, 0);
  const app = reopen();
  assert.deepEqual(
    ["tea", "CHAI"].map((sku) => app.products.get(sku).sku),
    ["LEAF", "LEAF"],
  );
  assert.deepEqual(
    app.products.list().map(({ sku }) => sku),
    ["LEAF", "MUG", "POT"],
  );
  assert.equal(app.stock.adjust("TEA", 1, "found").onHand, 101);
  assert.equal(app.stock.history("LEAF").length, 2);
  assert.deepEqual(app.audit(), []);
});

test("a SKU is never given to another product", () => {
  const { app } = depot();
  app.products.rename("TEA", "CHAI");
  refuses(app, "conflict", () => app.products.rename("MUG", "pot"));
  refuses(app, "conflict", () => app.products.rename("MUG", "TEA"));
  refuses(app, "conflict", () => app.products.add({ sku: "TEA", name: "Other", cents: 1 }));
  refuses(app, "invalid", () => app.products.rename("MUG", "no good"));
});

test("search and the import know the new SKU", () => {
  const { app } = depot();
  app.search.find("black");
  app.products.rename("TEA", "CHAI");
  for (const query of ["black", "chai"])
    assert.deepEqual(
      app.search.find(query).map(({ sku }) => sku),
      ["CHAI"],
    );
  assert.equal(app.catalogCsv.import("sku,price\nTEA,5.00\n").updated, 1);
  assert.equal(app.products.get("CHAI").cents, 500);
});

test("orders and purchases that are under way go on", () => {
  const { app, order } = depot();
  const [first, second] = [order({ TEA: 3 }), order({ TEA: 4 })];
  app.products.update("TEA", { reorderAt: 110 });
  const purchase = app.purchases.create({ supplier: "Leaf & Co", lines: lines({ TEA: 50 }) });
  app.products.rename("TEA", "CHAI");
  assert.deepEqual(counts(order({ TEA: 1, CHAI: 1 }).lines), [["CHAI", 2]]);
  assert.deepEqual(counts(app.reports.pickList()), [["CHAI", 9]]);
  assert.deepEqual([app.purchases.suggest(), app.audit()], [[], []]);
  app.orders.ship(first.id);
  app.orders.cancel(second.id);
  app.purchases.receive(purchase.id, lines({ TEA: 10 }));
  app.purchases.receive(purchase.id, lines({ CHAI: 40 }));
  assert.equal(app.stock.level("CHAI").available, 145);
});

test("agreed prices, coupons and standing orders hold", () => {
  const { app, order, sent } = depot();
  app.customers.agreePrice("C1", "TEA", 400);
  app.coupons.add({ code: "HALF", percent: 50, skus: ["TEA"] });
  app.standing.add({ customerId: "C2", lines: lines({ TEA: 2 }), everyDays: 7 });
  app.products.rename("TEA", "CHAI");
  assert.equal(order({ CHAI: 1 }, { coupon: "HALF" }).net, 200);
  app.products.update("CHAI", { cents: 500 });
  assert.equal(app.nightly.run().placed.length, 1);
  assert.ok(sent.some(({ to, subject }) => to === "bo@example.com" && subject.startsWith("New price")));
});

test("an old invoice stays as it is, and its goods can come back once", () => {
  const { app, invoice } = depot();
  const old = invoice({ TEA: 3 });
  const note = app.returns.accept(old.id, lines({ TEA: 1 }));
  app.products.rename("TEA", "CHAI");
  assert.deepEqual([app.invoices.get(old.id), app.returns.list()], [old, [note]]);
  app.returns.accept(old.id, lines({ TEA: 1 }));
  app.returns.accept(old.id, lines({ CHAI: 1 }));
  refuses(app, "conflict", () => app.returns.accept(old.id, lines({ CHAI: 1 })));
  invoice({ CHAI: 5 });
  assert.deepEqual(counts(app.reports.sales()), [["CHAI", 5]]);
  assert.deepEqual(app.audit(), []);
});
