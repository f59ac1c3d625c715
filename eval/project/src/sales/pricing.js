import { TAX_RATES } from "../catalog/products.js";
import * as check from "../lib/check.js";
import { conflict } from "../lib/errors.js";
import { percentOf, sum } from "../lib/money.js";

const BREAKS = [
  { from: 50, percent: 10 },
  { from: 10, percent: 5 },
];
const DELIVERY = { cents: 600, includedGrams: 5000, centsPerKilo: 100, freeFrom: 15_000 };

function unitPrice(customer, product, count) {
  const percent = BREAKS.find(({ from }) => count >= from)?.percent ?? 0;
  return customer.prices[product.sku] ?? product.cents - percentOf(product.cents, percent);
}

export function totalsOf(lines, delivery) {
  const net = sum(lines, (line) => line.net);
  const tax = sum(lines, (line) => line.tax);
  return { net, tax, delivery, total: net + tax + delivery };
}

export function createPricing(app) {
  function priceLine(customer, { sku, count, unitCents }) {
    const product = app.products.get(sku);
    if (!product.active) throw conflict(`${sku} is no longer sold`);
    return {
      sku,
      name: product.name,
      count,
      unitCents: unitCents === undefined ? unitPrice(customer, product, count) : check.whole(unitCents, "unitCents"),
      costCents: product.costCents,
      taxRate: customer.region === "export" ? 0 : TAX_RATES[product.taxClass],
    };
  }

  function deliveryFor(lines) {
    if (sum(lines, (line) => line.net) >= DELIVERY.freeFrom) return 0;
    const grams = sum(lines, ({ sku, count }) => app.products.get(sku).grams * count);
    return DELIVERY.cents + Math.ceil(Math.max(0, grams - DELIVERY.includedGrams) / 1000) * DELIVERY.centsPerKilo;
  }

  function quote({ customerId, lines: wanted, coupon }) {
    const customer = app.customers.get(customerId);
    const priced = app.products.readLines(wanted).map((line) => priceLine(customer, line));
    const discounts = coupon ? app.coupons.discounts(coupon, priced) : [];
    const lines = priced.map((line, index) => {
      const discount = discounts[index] ?? 0;
      const net = line.unitCents * line.count - discount;
      return { ...line, discount, net, tax: percentOf(net, line.taxRate) };
    });
    return { lines, coupon: coupon ? app.coupons.get(coupon).code : null, ...totalsOf(lines, deliveryFor(lines)) };
  }

  return { quote };
}
