import { notFound } from "../lib/errors.js";

function withOwed(app, invoice) {
  return { ...invoice, owed: app.accounts.owed(invoice.id) };
}

function report(app, { id, query }) {
  if (!Object.hasOwn(app.reports, id)) throw notFound("report", id);
  return app.reports[id](query);
}

/** Each is given the app and `{ id, query, body }`. */
export const ROUTES = {
  "GET /products": (app, { query }) => (query.q ? app.search.find(query.q) : app.products.list()),
  "GET /products/:id": (app, { id }) => ({ ...app.products.get(id), available: app.stock.level(id).available }),
  "POST /products": (app, { body }) => app.products.add(body),
  "PATCH /products/:id": (app, { id, body }) => app.products.update(id, body),
  "GET /products/:id/movements": (app, { id }) => app.stock.history(id),
  "POST /products/:id/movements": (app, { id, body }) => app.stock.adjust(id, body.count, body.reason),

  "GET /customers": (app) => app.customers.list(),
  "GET /customers/:id": (app, { id }) => app.customers.get(id),
  "POST /customers": (app, { body }) => app.customers.add(body),
  "PATCH /customers/:id": (app, { id, body }) => app.customers.update(id, body),
  "GET /customers/:id/statement": (app, { id, query }) => app.reports.statement({ customerId: id, ...query }),

  "POST /quotes": (app, { body }) => app.pricing.quote(body),
  "GET /orders": (app, { query }) => app.orders.list(query),
  "GET /orders/:id": (app, { id }) => app.orders.get(id),
  "POST /orders": (app, { body }) => app.orders.place(body),
  "POST /orders/:id/cancel": (app, { id }) => app.orders.cancel(id),
  "POST /orders/:id/ship": (app, { id }) => app.orders.ship(id),

  "GET /invoices": (app, { query }) => app.invoices.list(query).map((invoice) => withOwed(app, invoice)),
  "GET /invoices/:id": (app, { id }) => withOwed(app, app.invoices.get(id)),
  "POST /invoices/:id/pay": (app, { id }) => app.payments.payByCard(id),
  "POST /invoices/:id/returns": (app, { id, body }) => app.returns.accept(id, body.lines),
  "GET /payments": (app, { query }) => app.payments.list(query),
  "POST /payments": (app, { body }) => app.payments.record(body),

  "GET /purchases": (app) => app.purchases.list(),
  "POST /purchases": (app, { body }) => app.purchases.create(body),
  "POST /purchases/:id/receive": (app, { id, body }) => app.purchases.receive(id, body.lines),

  "GET /reports/:id": report,
  "POST /nightly": (app) => app.nightly.run(),
};
