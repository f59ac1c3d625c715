import { addDays } from "../lib/dates.js";
import { notFound } from "../lib/errors.js";
import { totalsOf } from "../sales/pricing.js";

export function createInvoices(app) {
  const table = app.store.table("invoices");

  function get(id) {
    const invoice = table.get(id);
    if (!invoice) throw notFound("invoice", id);
    return invoice;
  }

  /** Oldest first. */
  function list({ customerId, orderId } = {}) {
    return table.where(
      (each) => (!customerId || each.customerId === customerId) && (!orderId || each.orderId === orderId),
    );
  }

  function issue({ id: orderId, customerId, lines, delivery }) {
    const id = app.store.nextId("I");
    const issued = app.today();
    const due = addDays(issued, app.customers.get(customerId).termsDays);
    const invoice = table.put(id, { id, orderId, customerId, issued, due, lines, ...totalsOf(lines, delivery) });
    app.ledger.post(
      { ref: id, customerId, memo: "Invoice" },
      { receivable: invoice.total, sales: -invoice.net, delivery: -delivery, tax: -invoice.tax },
    );
    app.accounts.settle(customerId);
    app.outbox.queue(customerId, "invoice", { ...invoice, owed: app.accounts.owed(id) });
    return invoice;
  }

  return { get, list, issue };
}
