import * as check from "../lib/check.js";
import { addDays } from "../lib/dates.js";
import { AppError, notFound } from "../lib/errors.js";

/** Orders that repeat. */
export function createStanding(app) {
  const table = app.store.table("standing");

  function get(id) {
    const standing = table.get(id);
    if (!standing) throw notFound("standing order", id);
    return standing;
  }

  function add({ customerId, lines, everyDays, next = app.today() }) {
    const id = app.store.nextId("S");
    return table.put(id, {
      id,
      customerId: app.customers.get(customerId).id,
      lines: app.products.readLines(lines).map(({ sku, count }) => ({ sku, count })),
      everyDays: check.whole(everyDays, "everyDays", 1),
      next: check.date(next, "next"),
    });
  }

  function stop(id) {
    const standing = get(id);
    table.remove(id);
    return standing;
  }

  function due() {
    return table.where(({ next }) => next <= app.today());
  }

  /** Gives the order, or null if this turn had to be skipped. Turns that were missed are not made up. */
  function placeNext(id) {
    const standing = get(id);
    while (standing.next <= app.today()) standing.next = addDays(standing.next, standing.everyDays);
    table.put(id, standing);
    try {
      return app.orders.place(standing);
    } catch (error) {
      if (!(error instanceof AppError)) throw error;
      app.outbox.queue(standing.customerId, "standingSkipped", { id, reason: error.message });
      return null;
    }
  }

  function announcePrice(product) {
    const holding = table.where(({ lines }) => lines.some(({ sku }) => sku === product.sku));
    for (const customerId of new Set(holding.map((standing) => standing.customerId))) {
      const isAgreed = product.sku in app.customers.get(customerId).prices;
      if (!isAgreed) app.outbox.queue(customerId, "priceChanged", product);
    }
  }

  return { get, add, stop, due, placeNext, announcePrice, list: table.all };
}
