import * as check from "../lib/check.js";
import { conflict, invalid } from "../lib/errors.js";

export function createStock(app) {
  const levels = app.store.table("stock");
  const movements = app.store.table("movements");

  function level(given) {
    const { sku } = app.products.get(given);
    const { onHand, reserved } = levels.get(sku) ?? { onHand: 0, reserved: 0 };
    return { sku, onHand, reserved, available: onHand - reserved };
  }

  function change(given, { onHand = 0, reserved = 0 }) {
    const before = level(given);
    const { sku } = before;
    const after = { sku, onHand: before.onHand + onHand, reserved: before.reserved + reserved };
    if (after.onHand < after.reserved) throw conflict(`Only ${before.available} of ${sku} available`);
    levels.put(sku, after);
    return level(sku);
  }

  /** Adds to what is on hand, or takes from it. Reserved stock cannot be taken. */
  function adjust(sku, count, reason) {
    if (!Number.isSafeInteger(count) || count === 0) throw invalid("count must be a whole number other than 0");
    const after = change(sku, { onHand: count });
    const id = app.store.nextId("M");
    movements.put(id, { id, sku: after.sku, count, reason: check.text(reason, "reason"), date: app.today() });
    return after;
  }

  function reserve(lines) {
    for (const { sku, count } of lines) change(sku, { reserved: count });
  }

  function release(lines) {
    for (const { sku, count } of lines) change(sku, { reserved: -count });
  }

  /** Sends out goods that were reserved. */
  function dispatch(lines, reason) {
    release(lines);
    for (const { sku, count } of lines) adjust(sku, -count, reason);
  }

  /** Takes `{ sku: count }` as found on the shelves, and gives the differences. */
  function stocktake(counted) {
    const differences = [];
    for (const [given, found] of Object.entries(counted)) {
      const { sku, onHand } = level(given);
      const count = check.whole(found, sku) - onHand;
      if (count === 0) continue;
      adjust(sku, count, "stocktake");
      differences.push({ sku, count });
    }
    return differences;
  }

  function history(given) {
    const { sku } = app.products.get(given);
    return movements.where((movement) => movement.sku === sku);
  }

  return { level, adjust, reserve, release, dispatch, stocktake, history };
}
