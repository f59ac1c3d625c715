import assert from "node:assert/strict";
import { test } from "node:test";
import { depot, refuses, temporaryHome } from "./helpers.js";
import { openOldData } from "./old-data.js";

const pay = (app, cents, reference) => app.payments.record({ customerId: "C1", cents, reference, method: "cheque" });

test("the route and the command bounce a payment, once", (t) => {
  const { app, cli, http, invoice, reopen, sent } = depot({ home: temporaryHome(t) });
  const { id } = invoice({ POT: 1 });
  const [first, second] = [pay(app, 1234, "a"), pay(app, 2000, "b")];
  assert.equal(http("POST", `/payments/${first.id}/bounce`).status, 200);
  assert.match(sent.at(-1).body + sent.at(-1).subject, /\$12\.34/);
  refuses(app, "conflict", () => app.payments.bounce(first.id));
  refuses(app, "not_found", () => app.payments.bounce("R9"));
  assert.equal(cli("bounce", second.id).status, 0);
  assert.deepEqual([reopen().accounts.owed(id), reopen().ledger.total("bank"), reopen().audit()], [5400, 0, []]);
});

test("all that it paid is owed again, and what was left of it is gone", () => {
  const { app, invoice } = depot();
  const before = invoice({ POT: 1 });
  const payment = pay(app, 20_000, "a");
  const after = invoice({ POT: 1 });
  app.payments.bounce(payment.id);
  const owed = [before, after, invoice({ POT: 1 })].map(({ id }) => app.accounts.owed(id));
  assert.deepEqual([owed, app.accounts.onAccount("C1"), app.audit()], [[5400, 5400, 5400], 0, []]);
});

test("other money on account steps in", () => {
  const { app, invoice } = depot();
  const { id } = invoice({ POT: 1 });
  const payment = pay(app, 5400, "a");
  pay(app, 1000, "b");
  app.payments.bounce(payment.id);
  assert.deepEqual([app.accounts.owed(id), app.audit()], [4400, []]);
});

test("reports on the past stay as they were, and today's show the bounce", () => {
  const { app, invoice, wait } = depot();
  invoice({ POT: 1 });
  const payment = pay(app, 5000, "a");
  wait(40);
  const march = { customerId: "C1", to: "2024-03-31", asOf: "2024-03-31" };
  const past = () => ["statement", "aging", "takings"].map((name) => app.reports[name](march));
  const before = past();
  app.payments.bounce(payment.id);
  assert.deepEqual(past(), before);
  assert.equal(app.reports.statement({ customerId: "C1" }).closing, 5400);
  assert.equal(app.reports.aging()[0].upTo30, 5400);
  // The bounce may come off its method, or have an entry of its own.
  const takings = app.reports.takings({ from: "2024-04-01" });
  assert.ok([takings.cheque, Object.values(takings).reduce((all, cents) => all + cents)].includes(-5000));
  assert.deepEqual(app.nightly.run().reminded, ["I1"]);
});

test("a statement that is imported again does not bring the payment back", () => {
  const { app, invoice } = depot();
  const { id } = invoice({ POT: 1 });
  const csv = "reference,amount,memo\nT1,54.00,I1\n";
  app.bank.import(csv);
  app.payments.bounce("R1");
  assert.deepEqual([app.bank.import(csv).recorded, app.accounts.owed(id)], [[], 5400]);
});

test("a payment from before can bounce", (t) => {
  const app = openOldData(t);
  assert.deepEqual(app.audit(), []);
  app.payments.bounce("R1");
  assert.deepEqual([app.accounts.owed("I1"), app.accounts.owed("I1", "2024-03-01"), app.audit()], [5400, 0, []]);
});
