import { formatCsv, parseCsv } from "../lib/csv.js";
import { AppError } from "../lib/errors.js";
import { formatAmount, parseAmount } from "../lib/money.js";

const COLUMNS = ["sku", "name", "price", "cost", "grams", "tax", "active"];

function toRow(product) {
  return {
    sku: product.sku,
    name: product.name,
    price: formatAmount(product.cents),
    cost: formatAmount(product.costCents),
    grams: product.grams,
    tax: product.taxClass,
    active: product.active ? "yes" : "no",
  };
}

/** An empty cell leaves its field as it is. */
function toFields(row) {
  const read = (cell, parse = String) => (cell ? parse(cell) : undefined);
  return {
    name: read(row.name),
    cents: read(row.price, parseAmount),
    costCents: read(row.cost, parseAmount),
    grams: read(row.grams, Number),
    taxClass: read(row.tax),
    active: read(row.active, (cell) => cell !== "no"),
  };
}

export function createCatalogCsv(app) {
  function importRow(row) {
    const before = app.products.find(row.sku);
    if (!before) {
      app.products.add({ sku: row.sku, ...toFields(row) });
      return "added";
    }
    const after = app.products.update(row.sku, toFields(row));
    return JSON.stringify(after) === JSON.stringify(before) ? "unchanged" : "updated";
  }

  function importAll(text) {
    const counts = { added: 0, updated: 0, unchanged: 0 };
    for (const [index, row] of parseCsv(text, ["sku"]).entries()) {
      try {
        counts[importRow(row)] += 1;
      } catch (error) {
        app.search.reset();
        throw error instanceof AppError ? new AppError(error.code, `Row ${index + 2}: ${error.message}`) : error;
      }
    }
    return counts;
  }

  return {
    import: importAll,
    export: () => formatCsv(COLUMNS, app.products.list({ retired: true }).map(toRow)),
  };
}
