import { formatPrice } from "./price.js";

export const subtotal = (lines) => lines.reduce((sum, line) => sum + line.cents * line.count, 0);
export const describeLine = (line) => `${line.count} x ${line.sku} ${formatPrice(subtotal([line]))}`;
