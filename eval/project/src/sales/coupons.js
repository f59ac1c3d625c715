import * as check from "../lib/check.js";
import { conflict, invalid, notFound } from "../lib/errors.js";
import { allocate, formatMoney, percentOf, sum } from "../lib/money.js";

const DEFAULTS = { percent: null, cents: null, skus: null, minimum: 0, lastDay: null, maxUses: null };

export function createCoupons(app) {
  const table = app.store.table("coupons");
  const rules = {
    code: check.code,
    percent: (value, name) => check.whole(value, name, 1),
    cents: (value, name) => check.whole(value, name, 1),
    skus: (value, name) => check.list(value, name).map((sku) => app.products.get(sku).sku),
    minimum: check.whole,
    lastDay: check.date,
    maxUses: check.whole,
  };

  function get(code) {
    const coupon = table.get(check.code(code, "coupon"));
    if (!coupon) throw notFound("coupon", code);
    return coupon;
  }

  function add(input) {
    const coupon = { ...DEFAULTS, ...check.required(check.fields(input, rules), ["code"]), uses: 0 };
    if ((coupon.percent === null) === (coupon.cents === null)) throw invalid("Give either percent or cents");
    if (coupon.percent > 100) throw invalid("percent must be 100 at most");
    if (table.has(coupon.code)) throw conflict(`${coupon.code} exists already`);
    return table.put(coupon.code, coupon);
  }

  /** What the coupon takes off each of the lines. */
  function discounts(code, lines) {
    const coupon = get(code);
    const amounts = lines.map((line) => line.unitCents * line.count);
    if (coupon.lastDay && app.today() > coupon.lastDay) throw conflict(`${coupon.code} has expired`);
    if (coupon.maxUses !== null && coupon.uses >= coupon.maxUses) throw conflict(`${coupon.code} is used up`);
    if (sum(amounts) < coupon.minimum)
      throw conflict(`${coupon.code} needs an order of ${formatMoney(coupon.minimum)}`);
    const covered = amounts.map((cents, index) => (!coupon.skus || coupon.skus.includes(lines[index].sku) ? cents : 0));
    const off = coupon.percent ? percentOf(sum(covered), coupon.percent) : Math.min(coupon.cents, sum(covered));
    return allocate(off, covered);
  }

  function count(code, uses) {
    const coupon = get(code);
    table.put(coupon.code, { ...coupon, uses: coupon.uses + uses });
  }

  return { get, add, discounts, use: (code) => count(code, 1), giveBack: (code) => count(code, -1), list: table.all };
}
