import { addDays, daysBetween, isWithin } from "../lib/dates.js";

const BUCKETS = [
  { name: "current", upToDays: 0 },
  { name: "upTo30", upToDays: 30 },
  { name: "upTo60", upToDays: 60 },
  { name: "older", upToDays: Infinity },
];

/** What each customer owed at the end of a day, by how late it was. */
export function aging(app, { asOf = app.today() } = {}) {
  const rows = new Map();
  for (const { id, customerId, issued, due } of app.invoices.list()) {
    const owed = issued <= asOf ? app.accounts.owed(id, asOf) : 0;
    if (owed === 0) continue;
    const row = rows.get(customerId) ?? { customerId, current: 0, upTo30: 0, upTo60: 0, older: 0 };
    row[BUCKETS.find(({ upToDays }) => daysBetween(due, asOf) <= upToDays).name] += owed;
    rows.set(customerId, row);
  }
  return [...rows.values()];
}

export function statement(app, { customerId, from, to }) {
  app.customers.get(customerId);
  const opening = from ? app.ledger.total("receivable", { customerId, to: addDays(from, -1) }) : 0;
  let balance = opening;
  const lines = app.ledger.entries({ customerId, from, to }).map(({ date, ref, memo, amounts }) => {
    balance += amounts.receivable;
    return { date, ref, memo, cents: amounts.receivable, balance };
  });
  return { customerId, opening, lines, closing: balance };
}

/** The money that came in, by how it was paid. It adds up to the change in the ledger's bank account. */
export function takings(app, period) {
  const byMethod = { bank: 0, cheque: 0, card: 0 };
  for (const { method, cents, date } of app.payments.list()) {
    if (isWithin(date, period)) byMethod[method] += cents;
  }
  return byMethod;
}
