import { conflict } from "../lib/errors.js";
import { formatMoney, sum } from "../lib/money.js";

const STOP_AFTER_DAYS = 60;

export function createCredit(app) {
  /** What the customer would owe if all their orders were shipped. */
  function exposure(customerId) {
    const onOrder = sum(app.orders.list({ customerId, status: "open" }), (order) => order.total);
    return app.ledger.balanceOf(customerId) + onOrder;
  }

  /** Throws unless the customer may order for this much more. */
  function approve(customerId, cents) {
    const { name, creditLimit } = app.customers.get(customerId);
    const late = app.invoices.list({ customerId }).find(({ id }) => app.accounts.daysOverdue(id) > STOP_AFTER_DAYS);
    if (late) throw conflict(`${name} must first pay ${late.id}`);
    if (creditLimit !== null && exposure(customerId) + cents > creditLimit)
      throw conflict(`${name} would pass their credit limit of ${formatMoney(creditLimit)}`);
  }

  return { exposure, approve };
}
