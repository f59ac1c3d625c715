import { formatCents } from "./money.js";

/** A line is `{sku, cents, count}`, where `cents` is the price of one. */
export function subtotal(lines) {
  return lines.reduce((sum, { cents, count }) => sum + cents * count, 0);
}

export function describeLine({ sku, cents, count }) {
  return `${count} x ${sku} ${formatCents(cents * count)}`;
}
