import { sum } from "./lib/money.js";

function* auditStock(app) {
  const onOrder = app.orders.list({ status: "open" }).flatMap((order) => order.lines);
  for (const { sku } of app.products.list({ retired: true })) {
    const { onHand, reserved } = app.stock.level(sku);
    const moved = sum(app.stock.history(sku), ({ count }) => count);
    const wanted = sum(
      onOrder.filter((line) => line.sku === sku),
      ({ count }) => count,
    );
    if (moved !== onHand) yield `${sku}: ${onHand} on hand, but its movements come to ${moved}`;
    if (wanted !== reserved) yield `${sku}: ${reserved} reserved, but orders wait for ${wanted}`;
  }
}

function* auditOrders(app) {
  for (const { id, status, total } of app.orders.list()) {
    const invoiced = sum(app.invoices.list({ orderId: id }), (invoice) => invoice.total);
    if (invoiced !== (status === "shipped" ? total : 0)) yield `${id}: ${status}, but invoiced for ${invoiced}`;
  }
}

function* auditCoupons(app) {
  const orders = app.orders.list().filter(({ status }) => status !== "cancelled");
  for (const { code, uses } of app.coupons.list()) {
    const found = orders.filter(({ coupon }) => coupon === code).length;
    if (found !== uses) yield `${code}: ${uses} uses, but on ${found} orders`;
  }
}

function* auditAccounts(app) {
  for (const { id: customerId } of app.customers.list()) {
    const owed = sum(app.invoices.list({ customerId }), ({ id }) => app.accounts.owed(id));
    const onAccount = app.accounts.onAccount(customerId);
    const balance = app.ledger.balanceOf(customerId);
    if (owed - onAccount !== balance) yield `${customerId}: owes ${owed - onAccount}, but the ledger says ${balance}`;
    if (owed > 0 && onAccount > 0) yield `${customerId}: owes money, and has some on account`;
  }
}

export function audit(app) {
  return [auditStock, auditOrders, auditCoupons, auditAccounts].flatMap((part) => [...part(app)]);
}
