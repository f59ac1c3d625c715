import { aging, statement, takings } from "./money.js";
import { salesByProduct, taxByRate } from "./sales.js";
import { pickList, valuation } from "./stock.js";

const REPORTS = { sales: salesByProduct, tax: taxByRate, aging, statement, takings, valuation, pickList };

export function createReports(app) {
  return Object.fromEntries(
    Object.entries(REPORTS).map(([name, report]) => [name, (options = {}) => report(app, options)]),
  );
}
