import assert from "node:assert/strict";
import { test } from "node:test";
import { depot, temporaryHome } from "./helpers.js";

/** I1, for $54, is due today. */
function due(options) {
  const shop = depot(options);
  shop.app.customers.update("C1", { card: "tok_ada", autopay: true });
  shop.invoice({ POT: 1 });
  shop.wait(30);
  const night = (app = shop.app) => {
    const { collected } = app.nightly.run();
    shop.wait(1);
    return collected;
  };
  const declines = () => shop.sent.filter(({ subject }) => subject === "Card declined: invoice I1").length;
  return { ...shop, night, declines, charged: () => shop.gateway.charges.map(({ cents }) => cents) };
}

test("only what is due is collected, from those who asked for it", () => {
  const { app, invoice, wait, gateway, sent } = depot();
  app.customers.update("C1", { card: "tok_ada", autopay: true });
  app.customers.update("C2", { card: "tok_bo" });
  app.customers.add({ name: "Cy", email: "cy@example.com", autopay: true });
  for (const customerId of ["C3", "C2", "C1"]) invoice({ POT: 1 }, { customerId });
  app.payments.record({ customerId: "C1", cents: 400, reference: "a" });
  wait(29);
  invoice({ POT: 1 });
  assert.deepEqual(app.nightly.run().collected, []);
  wait(8);
  const { collected, reminded } = app.nightly.run();
  assert.deepEqual([collected, reminded], [["I3"], ["I1", "I2"]]);
  assert.deepEqual(gateway.charges, [{ token: "tok_ada", cents: 5000 }]);
  assert.ok(sent.some(({ subject }) => subject === "Receipt R2"));
  assert.deepEqual(app.audit(), []);
});

test("a declined card is tried three times, three days apart, and timeouts do not count", () => {
  const { gateway, night, declines, charged } = due();
  gateway.next.push("declined", "lost", "declined", "declined");
  const told = Array.from({ length: 12 }, () => {
    night();
    return declines();
  });
  assert.deepEqual([told, charged()], [[1, 1, 1, 1, 2, 2, 2, 3, 3, 3, 3, 3], []]);
});

test("a later try can succeed, and one decline stops nobody else", () => {
  const { app, gateway, invoice, night } = due();
  app.customers.update("C2", { card: "tok_bo", autopay: true, termsDays: 0 });
  invoice({ POT: 1 }, { customerId: "C2" });
  gateway.next.push("declined");
  assert.deepEqual(
    [night(), night(), night(), night()].map(({ length }) => length),
    [1, 0, 0, 1],
  );
});

test("after a timeout and a restart the card is charged once", (t) => {
  const { gateway, night, reopen, declines, charged } = due({ home: temporaryHome(t) });
  gateway.next.push("timeout");
  assert.deepEqual([night(), night(reopen())], [[], ["I1"]]);
  assert.deepEqual([charged(), declines(), reopen().accounts.owed("I1")], [[5400], 0, 0]);
});

const MEANWHILE = {
  "staff charge the card": (app) => app.payments.payByCard("I1"),
  "the card is replaced": (app) => app.customers.update("C1", { card: "tok_new" }),
  "part is paid by bank": (app) => app.payments.record({ customerId: "C1", cents: 400, reference: "a" }),
};

for (const [name, happen] of Object.entries(MEANWHILE)) {
  test(`a charge that timed out is made and booked once, though ${name}`, () => {
    const { app, gateway, night, charged } = due();
    gateway.next.push("timeout");
    night();
    try {
      happen(app);
    } catch (error) {
      assert.equal(error.code, "conflict");
    }
    night();
    night();
    assert.deepEqual([charged(), app.reports.takings().card, app.audit()], [[5400], 5400, []]);
  });
}
