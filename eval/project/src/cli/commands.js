import { readFileSync } from "node:fs";
import { createHandler } from "../http/handler.js";
import { serve } from "../http/server.js";
import { conflict, invalid, notFound } from "../lib/errors.js";
import { formatMoney, parseAmount } from "../lib/money.js";

/** `TEA:3` is three of TEA. */
function toLines(words) {
  return words.map((word) => {
    const [sku, count = "1"] = word.split(":");
    return { sku, count: Number(count) };
  });
}

function readText(file) {
  try {
    return readFileSync(file, "utf8");
  } catch {
    throw invalid(`Cannot read ${file}`);
  }
}

const describeProduct = ({ sku, name, cents }) => `${sku}  ${name}  ${formatMoney(cents)}`;
const describeTotal = ({ id, total }) => `${id}  ${formatMoney(total)}`;

export const OPTIONS = {
  coupon: { type: "string" },
  force: { type: "boolean" },
  invoice: { type: "string" },
  customer: { type: "string" },
  from: { type: "string" },
  to: { type: "string" },
};

/** `run` gives text, which is printed as it is, or data, which is printed as JSON. */
export const COMMANDS = {
  products: {
    usage: "[WORD...]",
    run: (app, words) =>
      (words.length > 0 ? app.search.find(words.join(" ")) : app.products.list()).map(describeProduct).join("\n"),
  },
  "add-product": {
    usage: "SKU NAME PRICE",
    changes: true,
    run: (app, [sku, name, price]) => describeProduct(app.products.add({ sku, name, cents: parseAmount(price) })),
  },
  import: { usage: "FILE", changes: true, run: (app, [file]) => app.catalogCsv.import(readText(file)) },
  export: { usage: "", run: (app) => app.catalogCsv.export().trimEnd() },
  stock: { usage: "SKU", run: (app, [sku]) => app.stock.level(sku) },
  adjust: {
    usage: "SKU -- COUNT REASON",
    changes: true,
    run: (app, [sku, count, reason]) => app.stock.adjust(sku, Number(count), reason),
  },
  reorder: { usage: "", run: (app) => app.purchases.suggest() },
  "add-customer": {
    usage: "NAME EMAIL",
    changes: true,
    run: (app, [name, email]) => app.customers.add({ name, email }).id,
  },
  order: {
    usage: "CUSTOMER SKU:COUNT... [--coupon CODE] [--force]",
    changes: true,
    run: (app, [customerId, ...words], { coupon, force }) =>
      describeTotal(app.orders.place({ customerId, lines: toLines(words), coupon, force })),
  },
  cancel: { usage: "ORDER", changes: true, run: (app, [id]) => `${app.orders.cancel(id).id} is cancelled` },
  ship: { usage: "ORDER", changes: true, run: (app, [id]) => describeTotal(app.orders.ship(id)) },
  return: {
    usage: "INVOICE SKU:COUNT...",
    changes: true,
    run: (app, [id, ...words]) => describeTotal(app.returns.accept(id, toLines(words))),
  },
  pay: {
    usage: "CUSTOMER AMOUNT REFERENCE [--invoice ID]",
    changes: true,
    run: (app, [customerId, amount, reference], { invoice }) =>
      app.payments.record({ customerId, cents: parseAmount(amount), reference, invoiceId: invoice }).id,
  },
  bank: { usage: "FILE", changes: true, run: (app, [file]) => app.bank.import(readText(file)) },
  report: {
    usage: "NAME [--from DATE] [--to DATE] [--customer ID]",
    run(app, [name], { from, to, customer }) {
      if (!Object.hasOwn(app.reports, name)) throw notFound("report", name);
      return app.reports[name]({ from, to, asOf: to, customerId: customer });
    },
  },
  nightly: { usage: "", changes: true, run: (app) => app.nightly.run() },
  audit: {
    usage: "",
    run(app) {
      const faults = app.audit();
      if (faults.length > 0) throw conflict(faults.join("; "));
      return "All adds up";
    },
  },
  serve: {
    usage: "PORT",
    run(app, [port], _options, env) {
      serve(createHandler(app, { staffKey: env.DEPOT_STAFF_KEY }), Number(port));
      return `Listening on port ${port}`;
    },
  },
};
