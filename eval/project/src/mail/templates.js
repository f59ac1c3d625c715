import { formatMoney } from "../lib/money.js";

function itemise({ lines, tax, delivery, total }) {
  return [
    ...lines.map((line) => `${line.count} x ${line.name} (${line.sku}): ${formatMoney(line.net)}`),
    ...(tax ? [`Tax: ${formatMoney(tax)}`] : []),
    ...(delivery ? [`Delivery: ${formatMoney(delivery)}`] : []),
    `Total: ${formatMoney(total)}`,
  ];
}

/** Each gives the subject, and then the lines of the body. */
export const TEMPLATES = {
  orderPlaced: (order) => [`Order ${order.id}`, "Thank you for your order.", ...itemise(order)],
  orderCancelled: ({ id, reason }) => [`Order ${id} is cancelled`, `We have cancelled it ${reason}.`],
  standingSkipped: ({ id, reason }) => [`Standing order ${id} was skipped`, `${reason}.`],
  priceChanged: ({ name, cents }) => [`New price for ${name}`, `It now lists at ${formatMoney(cents)}.`],
  invoice: (invoice) => [
    `Invoice ${invoice.id}`,
    `Order ${invoice.orderId} is on its way.`,
    ...itemise(invoice),
    invoice.owed > 0 ? `Please pay ${formatMoney(invoice.owed)} by ${invoice.due}.` : "There is nothing to pay.",
  ],
  creditNote: (note) => [`Credit note ${note.id}`, `For goods on invoice ${note.invoiceId}.`, ...itemise(note)],
  receipt: ({ id, cents }) => [`Receipt ${id}`, `We have received ${formatMoney(cents)}. Thank you.`],
  reminder: ({ id, due, owed, isFinal }) => [
    `${isFinal ? "Final reminder" : "Reminder"}: invoice ${id}`,
    `${formatMoney(owed)} was due on ${due}.`,
  ],
};
