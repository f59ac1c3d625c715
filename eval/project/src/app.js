import { audit } from "./audit.js";
import { createAccounts } from "./billing/accounts.js";
import { createBank } from "./billing/bank.js";
import { createInvoices } from "./billing/invoices.js";
import { createLedger } from "./billing/ledger.js";
import { createPayments } from "./billing/payments.js";
import { createReminders } from "./billing/reminders.js";
import { createCatalogCsv } from "./catalog/csv.js";
import { createProducts } from "./catalog/products.js";
import { createSearch } from "./catalog/search.js";
import { systemToday } from "./lib/dates.js";
import { createOutbox } from "./mail/outbox.js";
import { createNightly } from "./nightly.js";
import { createReports } from "./reports/index.js";
import { createCoupons } from "./sales/coupons.js";
import { createCredit } from "./sales/credit.js";
import { createCustomers } from "./sales/customers.js";
import { createOrders } from "./sales/orders.js";
import { createPricing } from "./sales/pricing.js";
import { createReturns } from "./sales/returns.js";
import { createStanding } from "./sales/standing.js";
import { createPurchases } from "./stock/purchases.js";
import { createStock } from "./stock/stock.js";
import { atomic, Store } from "./store/store.js";

/** Each call of these is a transaction. */
const SERVICES = {
  products: createProducts,
  catalogCsv: createCatalogCsv,
  stock: createStock,
  purchases: createPurchases,
  customers: createCustomers,
  coupons: createCoupons,
  pricing: createPricing,
  credit: createCredit,
  orders: createOrders,
  standing: createStanding,
  returns: createReturns,
  ledger: createLedger,
  invoices: createInvoices,
  accounts: createAccounts,
  payments: createPayments,
  bank: createBank,
  reminders: createReminders,
};

function absent(what) {
  return () => {
    throw new Error(`no ${what} is set up`);
  };
}

/** Without a `file`, the data is in memory only. */
export function createApp({ file, today = systemToday, mailer, gateway } = {}) {
  const app = {
    store: new Store(file),
    today,
    mailer: mailer ?? { send: absent("mailer") },
    gateway: gateway ?? { charge: absent("gateway") },
    audit: () => audit(app),
  };
  for (const [name, create] of Object.entries(SERVICES)) app[name] = atomic(app.store, create(app));
  app.search = createSearch(app);
  app.outbox = createOutbox(app);
  app.reports = createReports(app);
  app.nightly = createNightly(app);
  return app;
}
