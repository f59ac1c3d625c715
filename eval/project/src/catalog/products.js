import * as check from "../lib/check.js";
import { conflict, notFound } from "../lib/errors.js";

export const TAX_RATES = { standard: 20, reduced: 5, zero: 0 };

const RULES = {
  name: check.text,
  cents: check.whole,
  costCents: check.whole,
  grams: check.whole,
  taxClass: (value, name) => check.oneOf(value, name, Object.keys(TAX_RATES)),
  reorderAt: check.whole,
  reorderCount: check.whole,
  active: check.flag,
};

const DEFAULTS = { costCents: 0, grams: 0, taxClass: "standard", reorderAt: 0, reorderCount: 0, active: true };

export function createProducts(app) {
  const table = app.store.table("products");

  function find(sku) {
    return table.get(check.code(sku, "sku"));
  }

  function get(sku) {
    const product = find(sku);
    if (!product) throw notFound("product", sku);
    return product;
  }

  function save(product) {
    table.put(product.sku, product);
    app.search.index(product);
    return product;
  }

  function add(input) {
    const given = check.required(check.fields(input, { sku: check.code, ...RULES }), ["sku", "name", "cents"]);
    if (table.has(given.sku)) throw conflict(`${given.sku} exists already`);
    return save({ ...DEFAULTS, ...given });
  }

  function update(sku, changes) {
    const before = get(sku);
    const after = { ...before, ...check.fields(changes, RULES) };
    if (after.cents !== before.cents) app.standing.announcePrice(after);
    return save(after);
  }

  function list({ retired = false } = {}) {
    return table.where((product) => retired || product.active).sort((one, other) => one.sku.localeCompare(other.sku));
  }

  /** Checks `[{ sku, count }]`, and adds together the lines of one product. Other fields come from the first. */
  function readLines(lines) {
    const bySku = new Map();
    for (const line of check.list(lines, "lines")) {
      const { sku } = get(line?.sku);
      const count = check.whole(line.count, "count", 1);
      const first = bySku.get(sku) ?? { ...line, sku, count: 0 };
      bySku.set(sku, { ...first, count: first.count + count });
    }
    return [...bySku.values()];
  }

  return { find, get, add, update, list, readLines, retire: (sku) => update(sku, { active: false }) };
}
