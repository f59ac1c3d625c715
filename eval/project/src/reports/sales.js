import { isWithin } from "../lib/dates.js";
import { sum } from "../lib/money.js";

/** The lines of the period's invoices, and with a `sign` of -1 those of its credit notes. */
function linesIn(app, period) {
  const signed = (documents, sign) =>
    documents
      .filter(({ issued }) => isWithin(issued, period))
      .flatMap(({ lines }) => lines.map((line) => ({ ...line, sign })));
  return [...signed(app.invoices.list(), 1), ...signed(app.returns.list(), -1)];
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item]);
  return [...groups];
}

/** One row for each product, best first. Damaged goods that came back still cost us. */
export function salesByProduct(app, period) {
  const rows = groupBy(linesIn(app, period), (line) => line.sku).map(([sku, lines]) => {
    const net = sum(lines, (line) => line.sign * line.net);
    const cost = sum(lines, (line) => (line.damaged ? 0 : line.sign * line.count * line.costCents));
    return { sku, count: sum(lines, (line) => line.sign * line.count), net, margin: net - cost };
  });
  return rows.sort((one, other) => other.net - one.net);
}

export function taxByRate(app, period) {
  const rows = groupBy(linesIn(app, period), (line) => line.taxRate).map(([rate, lines]) => ({
    rate,
    net: sum(lines, (line) => line.sign * line.net),
    tax: sum(lines, (line) => line.sign * line.tax),
  }));
  return rows.sort((one, other) => other.rate - one.rate);
}
