import { daysBetween } from "../lib/dates.js";
import { conflict, notFound } from "../lib/errors.js";

const HOLD_DAYS = 30;

export function createOrders(app) {
  const table = app.store.table("orders");

  function get(id) {
    const order = table.get(id);
    if (!order) throw notFound("order", id);
    return order;
  }

  function getOpen(id) {
    const order = get(id);
    if (order.status !== "open") throw conflict(`${id} is ${order.status}`);
    return order;
  }

  function list({ customerId, status } = {}) {
    return table.where(
      (order) => (!customerId || order.customerId === customerId) && (!status || order.status === status),
    );
  }

  function place({ customerId, lines, coupon, force = false }) {
    const quote = app.pricing.quote({ customerId, lines, coupon });
    if (!force) app.credit.approve(customerId, quote.total);
    app.stock.reserve(quote.lines);
    if (quote.coupon) app.coupons.use(quote.coupon);
    const id = app.store.nextId("O");
    const order = table.put(id, { id, customerId, status: "open", placed: app.today(), ...quote });
    app.outbox.queue(customerId, "orderPlaced", order);
    return order;
  }

  function cancel(id, reason = "at your request") {
    const order = getOpen(id);
    app.stock.release(order.lines);
    if (order.coupon) app.coupons.giveBack(order.coupon);
    app.outbox.queue(order.customerId, "orderCancelled", { id, reason });
    return table.put(id, { ...order, status: "cancelled" });
  }

  /** Gives the invoice. */
  function ship(id) {
    const order = getOpen(id);
    app.stock.dispatch(order.lines, id);
    table.put(id, { ...order, status: "shipped" });
    return app.invoices.issue(order);
  }

  /** The orders that have held their stock for too long. */
  function stale() {
    return list({ status: "open" }).filter((order) => daysBetween(order.placed, app.today()) > HOLD_DAYS);
  }

  return { get, list, place, cancel, ship, stale };
}
