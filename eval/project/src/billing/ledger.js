import { isWithin } from "../lib/dates.js";
import { sum } from "../lib/money.js";

const ACCOUNTS = ["bank", "receivable", "sales", "delivery", "tax"];

/** Debits are above 0 and credits below. Entries are only ever added. */
export function createLedger(app) {
  const table = app.store.table("ledger");

  function post({ ref, customerId, memo, date = app.today() }, amounts) {
    const unknown = Object.keys(amounts).find((account) => !ACCOUNTS.includes(account));
    if (unknown) throw new Error(`No such account: ${unknown}`);
    if (sum(Object.values(amounts)) !== 0) throw new Error(`The entry for ${ref} does not balance`);
    const id = app.store.nextId("L");
    return table.put(id, { id, date, ref, customerId, memo, amounts });
  }

  function entries({ customerId, ...period } = {}) {
    return table
      .where((entry) => (!customerId || entry.customerId === customerId) && isWithin(entry.date, period))
      .sort((one, other) => one.date.localeCompare(other.date));
  }

  function total(account, filter) {
    return sum(entries(filter), ({ amounts }) => amounts[account] ?? 0);
  }

  return { post, entries, total, balanceOf: (customerId) => total("receivable", { customerId }) };
}
