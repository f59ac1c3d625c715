import assert from "node:assert/strict";
import { test } from "node:test";
import { sum } from "../src/lib/money.js";
import { depot, lines, refuses, temporaryHome } from "./helpers.js";
import { openOldData } from "./old-data.js";

test("the route and the command ship parts, and then the rest", (t) => {
  const { app, cli, http, order, reopen } = depot({ home: temporaryHome(t) });
  const { id } = order({ POT: 3, MUG: 1 });
  const first = http("POST", `/orders/${id}/ship`, { lines: lines({ pot: 1 }) }).body;
  assert.deepEqual([first.net, first.delivery, first.lines.length, app.orders.get(id).status], [4000, 800, 1, "open"]);
  for (const wrong of [{ POT: 3 }, { POT: 2, pot: 1 }, { MUG: 1, TEA: 1 }])
    refuses(app, "conflict", () => app.orders.ship(id, lines(wrong)));
  assert.equal(cli("ship", id, "POT:2").stdout, "I2  $96.00\n");
  assert.deepEqual(reopen().audit(), []);
  assert.equal(cli("ship", id).stdout, "I3  $11.99\n");
  assert.deepEqual([reopen().orders.get(id).status, reopen().audit()], ["shipped", []]);
});

test("no cent is lost in shipping or in returning", () => {
  const { app, order } = depot();
  app.coupons.add({ code: "ODD", cents: 101 });
  const placed = order({ TEA: 7, MUG: 7 }, { coupon: "ODD" });
  app.products.update("TEA", { cents: 1 });
  const one = lines({ TEA: 1, MUG: 1 });
  const invoices = Array.from({ length: 7 }, () => app.orders.ship(placed.id, one));
  for (const field of ["net", "tax", "delivery", "total"])
    assert.equal(
      sum(invoices, (each) => each[field]),
      placed[field],
    );
  assert.equal(
    sum(
      invoices.flatMap((each) => each.lines),
      (line) => line.discount,
    ),
    101,
  );
  refuses(app, "conflict", () => app.returns.accept(invoices[0].id, lines({ TEA: 2 })));
  for (const { id } of invoices) app.returns.accept(id, one);
  assert.deepEqual([app.ledger.balanceOf("C1"), app.audit()], [placed.delivery, []]);
});

test("what has gone is not picked again, nor counted twice against the credit limit", () => {
  const { app, order } = depot();
  const { id, total } = order({ POT: 2, MUG: 1 });
  app.customers.update("C1", { creditLimit: total + 5400 });
  app.orders.ship(id, lines({ POT: 1, MUG: 1 }));
  assert.deepEqual(
    app.reports.pickList().map(({ sku, count }) => [sku, count]),
    [["POT", 1]],
  );
  order({ POT: 1 });
  refuses(app, "conflict", () => order({ TEA: 1 }));
});

test("the night does not cancel an order of which some has gone", () => {
  const { app, order, wait } = depot();
  const [begun, untouched] = [order({ POT: 2 }), order({ POT: 2 })];
  app.orders.ship(begun.id, lines({ POT: 1 }));
  wait(40);
  assert.deepEqual([app.nightly.run().cancelled, app.orders.get(begun.id).status], [[untouched.id], "open"]);
});

test("cancelling gives up only the rest", () => {
  const { app, order } = depot();
  app.coupons.add({ code: "ONCE", percent: 10, maxUses: 1 });
  const { id } = order({ POT: 3, MUG: 1 }, { coupon: "ONCE" });
  order({ POT: 5 }, { customerId: "C2" });
  const invoice = app.orders.ship(id, lines({ POT: 1, MUG: 1 }));
  assert.equal(app.orders.cancel(id).status, "closed");
  assert.deepEqual([app.stock.level("POT").reserved, app.credit.exposure("C1")], [5, invoice.total]);
  assert.deepEqual([app.coupons.get("ONCE").uses, app.audit()], [1, []]);
  refuses(app, "conflict", () => app.orders.ship(id));
  refuses(app, "conflict", () => app.orders.cancel(id));
});

test("an order from before can be shipped in parts", (t) => {
  const app = openOldData(t);
  assert.deepEqual(app.audit(), []);
  assert.equal(
    app.orders.ship("O1", lines({ TEA: 1 })).total + app.orders.ship("O1").total,
    app.orders.get("O1").total,
  );
  assert.deepEqual(app.audit(), []);
});
