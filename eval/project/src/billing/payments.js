import * as check from "../lib/check.js";
import { AppError, conflict, invalid, notFound } from "../lib/errors.js";

export function createPayments(app) {
  const table = app.store.table("payments");

  function get(id) {
    const payment = table.get(id);
    if (!payment) throw notFound("payment", id);
    return payment;
  }

  function list({ customerId } = {}) {
    return table.where((payment) => !customerId || payment.customerId === customerId);
  }

  function isKnown(reference) {
    return list().some((payment) => payment.reference === reference);
  }

  function record({ customerId, cents, reference, invoiceId, method = "bank" }) {
    const payment = {
      id: app.store.nextId("R"),
      customerId: app.customers.get(customerId).id,
      cents: check.whole(cents, "cents", 1),
      reference: check.text(reference, "reference"),
      method: check.oneOf(method, "method", ["bank", "cheque", "card"]),
      date: app.today(),
    };
    if (isKnown(payment.reference)) throw conflict(`${reference} has been recorded already`);
    if (invoiceId && app.invoices.get(invoiceId).customerId !== customerId)
      throw invalid(`${invoiceId} is another customer's`);
    table.put(payment.id, payment);
    app.ledger.post({ ref: payment.id, customerId, memo: "Payment" }, { bank: cents, receivable: -cents });
    app.accounts.settle(customerId, { sourceId: payment.id, invoiceId });
    app.outbox.queue(customerId, "receipt", payment);
    return payment;
  }

  function charge(request) {
    try {
      return app.gateway.charge(request);
    } catch (error) {
      if (error.code === "declined") throw new AppError("declined", "The card was declined");
      throw new AppError("unavailable", `The card gateway did not answer: ${error.message}`);
    }
  }

  function payByCard(invoiceId) {
    const { customerId } = app.invoices.get(invoiceId);
    const { name, card } = app.customers.get(customerId);
    const cents = app.accounts.owed(invoiceId);
    if (cents === 0) throw conflict(`${invoiceId} is paid`);
    if (!card) throw conflict(`${name} has no card`);
    // Pressing the button again is safe, and a card that was declined can be tried on another day.
    const { id } = charge({ token: card, cents, key: [invoiceId, cents, card, app.today()].join("/") });
    return record({ customerId, cents, reference: id, invoiceId, method: "card" });
  }

  return { get, list, isKnown, record, payByCard };
}
