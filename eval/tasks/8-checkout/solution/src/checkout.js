import { subtotal } from "./cart.js";
import { discount } from "./coupons.js";
import { tax } from "./tax.js";

export function checkout(lines, { coupon, region } = {}) {
  const sum = subtotal(lines);
  const left = sum - discount(sum, coupon);
  return { subtotal: sum, discount: sum - left, tax: tax(left, region), total: left + tax(left, region) };
}
