import { daysBetween, isWithin } from "../lib/dates.js";
import { sum } from "../lib/money.js";

/** Keeps track of which payment or credit note has paid which invoice. */
export function createAccounts(app) {
  const allocations = app.store.table("allocations");
  const allocated = (test) => sum(allocations.where(test), ({ cents }) => cents);

  /** What is left to pay, now or at the end of a day that is past. */
  function owed(invoiceId, asOf) {
    const { total } = app.invoices.get(invoiceId);
    return total - allocated((each) => each.invoiceId === invoiceId && isWithin(each.date, { to: asOf }));
  }

  function daysOverdue(invoiceId) {
    return owed(invoiceId) > 0 ? Math.max(0, daysBetween(app.invoices.get(invoiceId).due, app.today())) : 0;
  }

  function sourcesOf(customerId) {
    const notes = app.returns.list({ customerId }).map(({ id, total }) => ({ id, cents: total }));
    return [...notes, ...app.payments.list({ customerId })];
  }

  function unspent(source) {
    return source.cents - allocated(({ sourceId }) => sourceId === source.id);
  }

  function onAccount(customerId) {
    return sum(sourcesOf(customerId), unspent);
  }

  function apply(source, invoiceId) {
    const cents = Math.min(unspent(source), owed(invoiceId));
    if (cents <= 0) return;
    const id = app.store.nextId("A");
    allocations.put(id, { id, sourceId: source.id, invoiceId, cents, date: app.today() });
  }

  /** Spends what the customer has on account. `first` sends one source to one invoice ahead of the others. */
  function settle(customerId, first = {}) {
    const sources = sourcesOf(customerId);
    if (first.invoiceId)
      apply(
        sources.find(({ id }) => id === first.sourceId),
        first.invoiceId,
      );
    for (const source of sources.filter(unspent)) {
      for (const { id } of app.invoices.list({ customerId })) apply(source, id);
    }
  }

  return { owed, daysOverdue, onAccount, settle };
}
