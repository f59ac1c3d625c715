const AFTER_DAYS = [7, 21, 45];

export function createReminders(app) {
  const sent = app.store.table("reminders");

  function levelOf(invoiceId) {
    const days = app.accounts.daysOverdue(invoiceId);
    return AFTER_DAYS.filter((after) => days >= after).length;
  }

  function due() {
    return app.invoices.list().filter(({ id }) => levelOf(id) > (sent.get(id)?.level ?? 0));
  }

  function send(invoiceId) {
    const invoice = app.invoices.get(invoiceId);
    const level = levelOf(invoiceId);
    sent.put(invoiceId, { invoiceId, level, date: app.today() });
    const isFinal = level === AFTER_DAYS.length;
    app.outbox.queue(invoice.customerId, "reminder", { ...invoice, owed: app.accounts.owed(invoiceId), isFinal });
  }

  return { due, send };
}
