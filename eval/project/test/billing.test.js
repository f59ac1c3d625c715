import assert from "node:assert/strict";
import { test } from "node:test";
import { depot, refuses } from "./helpers.js";

test("a payment goes to its invoice, then the oldest, then on account", () => {
  const { app, invoice } = depot();
  const [first, second] = [invoice({ POT: 1 }), invoice({ POT: 1 })];
  app.payments.record({ customerId: "C1", cents: 6000, reference: "a", invoiceId: second.id });
  assert.deepEqual([app.accounts.owed(first.id), app.accounts.owed(second.id)], [4800, 0]);
  app.payments.record({ customerId: "C1", cents: 5000, reference: "b" });
  assert.equal(app.accounts.onAccount("C1"), 200);
  assert.equal(app.accounts.owed(invoice({ POT: 1 }).id), 5200);
  assert.deepEqual(app.audit(), []);
});

test("bank statements may overlap", () => {
  const { app, invoice } = depot();
  invoice({ POT: 1 });
  const csv = "reference,amount,memo\nT1,54.00,inv i1\nT2,1.00,who knows\nT3,-9.00,fees\n";
  assert.deepEqual(app.bank.import(csv).recorded, ["T1"]);
  const again = app.bank.import(csv);
  assert.deepEqual([again.recorded, again.known, again.unmatched], [[], ["T1"], ["T2"]]);
});

test("a card is charged once, even after a timeout", () => {
  const { app, invoice, gateway } = depot();
  app.customers.update("C1", { card: "tok_ada" });
  const { id } = invoice({ POT: 1 });
  gateway.next.push("timeout");
  assert.throws(() => app.payments.payByCard(id), { code: "unavailable" });
  app.payments.payByCard(id);
  assert.deepEqual(gateway.charges, [{ token: "tok_ada", cents: 5400 }]);
  refuses(app, "conflict", () => app.payments.payByCard(id));
});

test("a card that was declined can be tried on another day", () => {
  const { app, invoice, gateway, wait } = depot();
  app.customers.update("C1", { card: "tok_ada" });
  const { id } = invoice({ POT: 1 });
  gateway.next.push("declined");
  assert.throws(() => app.payments.payByCard(id), { code: "declined" });
  wait(1);
  assert.equal(app.payments.payByCard(id).cents, 5400);
});

test("the reports agree with each other", () => {
  const { app, invoice, wait } = depot();
  invoice({ POT: 1 });
  wait(40);
  app.payments.record({ customerId: "C1", cents: 400, reference: "a", method: "cheque" });
  const { opening, closing } = app.reports.statement({ customerId: "C1", from: "2024-04-01" });
  assert.deepEqual([opening, closing], [5400, 5000]);
  assert.equal(app.reports.aging()[0].upTo30, 5000);
  assert.equal(app.reports.aging({ asOf: "2024-03-31" })[0].current, 5400);
  assert.equal(app.reports.takings({ from: "2024-04-01" }).cheque, app.ledger.total("bank"));
  assert.deepEqual(app.reports.tax(), [{ rate: 20, net: 4000, tax: 800 }]);
  assert.equal(app.reports.valuation().total, 307_500);
});
