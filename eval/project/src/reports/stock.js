import { sum } from "../lib/money.js";

/** What is on the shelves, at today's cost. */
export function valuation(app) {
  const rows = app.products
    .list({ retired: true })
    .map(({ sku, costCents }) => {
      const { onHand } = app.stock.level(sku);
      return { sku, onHand, cents: onHand * costCents };
    })
    .filter(({ onHand }) => onHand > 0);
  return { rows, total: sum(rows, (row) => row.cents) };
}

/** What the warehouse must fetch from the shelves to ship all that is on order. */
export function pickList(app) {
  const rows = new Map();
  for (const order of app.orders.list({ status: "open" })) {
    for (const { sku, count } of order.lines) {
      const row = rows.get(sku) ?? { sku, count: 0, orders: [] };
      rows.set(sku, { sku, count: row.count + count, orders: [...row.orders, order.id] });
    }
  }
  return [...rows.values()].sort((one, other) => one.sku.localeCompare(other.sku));
}
