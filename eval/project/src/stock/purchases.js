import * as check from "../lib/check.js";
import { conflict, notFound } from "../lib/errors.js";
import { sum } from "../lib/money.js";

const stillDue = (line) => line.count - line.received;

/** Orders that we place with suppliers. */
export function createPurchases(app) {
  const table = app.store.table("purchases");

  function get(id) {
    const purchase = table.get(id);
    if (!purchase) throw notFound("purchase", id);
    return purchase;
  }

  function getOpen(id) {
    const purchase = get(id);
    if (purchase.status !== "open") throw conflict(`${id} is ${purchase.status}`);
    return purchase;
  }

  function create({ supplier, lines }) {
    const id = app.store.nextId("P");
    return table.put(id, {
      id,
      supplier: check.text(supplier, "supplier"),
      status: "open",
      placed: app.today(),
      lines: app.products.readLines(lines).map(({ sku, count }) => ({ sku, count, received: 0 })),
    });
  }

  /** Without `lines`, all that is still due has come. */
  function receive(id, lines) {
    const purchase = getOpen(id);
    const rest = purchase.lines.filter(stillDue).map((line) => ({ sku: line.sku, count: stillDue(line) }));
    for (const { sku, count } of app.products.readLines(lines ?? rest)) {
      const line = purchase.lines.find((each) => each.sku === sku);
      if (!line || count > stillDue(line)) throw conflict(`${id} does not wait for ${count} of ${sku}`);
      line.received += count;
      app.stock.adjust(sku, count, id);
    }
    return table.put(id, { ...purchase, status: purchase.lines.some(stillDue) ? "open" : "received" });
  }

  function cancel(id) {
    return table.put(id, { ...getOpen(id), status: "cancelled" });
  }

  function incoming(sku) {
    const lines = table.where(({ status }) => status === "open").flatMap((purchase) => purchase.lines);
    return sum(
      lines.filter((line) => line.sku === sku),
      stillDue,
    );
  }

  function suggest() {
    return app.products.list().flatMap(({ sku, reorderAt, reorderCount }) => {
      const short = reorderAt - app.stock.level(sku).available - incoming(sku);
      return short > 0 ? [{ sku, count: Math.max(short, reorderCount) }] : [];
    });
  }

  return { get, create, receive, cancel, suggest, list: table.all };
}
