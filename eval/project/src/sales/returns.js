import * as check from "../lib/check.js";
import { conflict } from "../lib/errors.js";
import { sum } from "../lib/money.js";
import { totalsOf } from "./pricing.js";

export function createReturns(app) {
  const notes = app.store.table("creditNotes");

  function list({ customerId, invoiceId } = {}) {
    return notes.where(
      (note) => (!customerId || note.customerId === customerId) && (!invoiceId || note.invoiceId === invoiceId),
    );
  }

  /** Rounded so that a line that comes back bit by bit is credited exactly what it was charged. */
  function creditFor(invoice, { sku, count }, earlier) {
    const sold = invoice.lines.find((line) => line.sku === sku);
    const before = sum(
      earlier.filter((line) => line.sku === sku),
      (line) => line.count,
    );
    if (!sold || before + count > sold.count)
      throw conflict(`${invoice.id} does not have ${count} of ${sku} to return`);
    const upTo = (cents, units) => Math.round((cents * units) / sold.count);
    const share = (cents) => upTo(cents, before + count) - upTo(cents, before);
    return { ...sold, count, discount: share(sold.discount), net: share(sold.net), tax: share(sold.tax) };
  }

  /** Gives the credit note. One product may be on two lines, of which one is `damaged`. */
  function accept(invoiceId, returned) {
    const invoice = app.invoices.get(invoiceId);
    const { customerId } = invoice;
    const id = app.store.nextId("N");
    const earlier = list({ invoiceId }).flatMap((note) => note.lines);
    const lines = [];
    for (const given of check.list(returned, "lines")) {
      const [line] = app.products.readLines([given]);
      const damaged = Boolean(line.damaged);
      lines.push({ ...creditFor(invoice, line, [...earlier, ...lines]), damaged });
      if (!damaged) app.stock.adjust(line.sku, line.count, id);
    }
    const note = notes.put(id, { id, invoiceId, customerId, issued: app.today(), lines, ...totalsOf(lines, 0) });
    app.ledger.post(
      { ref: id, customerId, memo: "Credit note" },
      { sales: note.net, tax: note.tax, receivable: -note.total },
    );
    app.accounts.settle(customerId, { sourceId: id, invoiceId });
    app.outbox.queue(customerId, "creditNote", note);
    return note;
  }

  return { accept, list };
}
