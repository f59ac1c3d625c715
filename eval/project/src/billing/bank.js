import { parseCsv } from "../lib/csv.js";
import { parseAmount } from "../lib/money.js";

/** Reads the bank's statements, which have the columns reference, amount and memo. */
export function createBank(app) {
  /** The memo names an invoice, or failing that a customer. */
  function payerOf(memo) {
    const words = memo.toUpperCase().match(/\b[IC]\d+\b/g) ?? [];
    const invoice = app.invoices.list().find(({ id }) => words.includes(id));
    if (invoice) return { customerId: invoice.customerId, invoiceId: invoice.id };
    const customer = app.customers.list().find(({ id }) => words.includes(id));
    return customer && { customerId: customer.id };
  }

  function importStatement(text) {
    const result = { recorded: [], known: [], unmatched: [] };
    for (const row of parseCsv(text, ["reference", "amount", "memo"])) {
      const reference = row.reference.trim();
      const cents = parseAmount(row.amount);
      if (cents <= 0) continue;
      const payer = payerOf(row.memo);
      if (app.payments.isKnown(reference)) result.known.push(reference);
      else if (payer) result.recorded.push(app.payments.record({ ...payer, cents, reference }).reference);
      else result.unmatched.push(reference);
    }
    return result;
  }

  return { import: importStatement };
}
