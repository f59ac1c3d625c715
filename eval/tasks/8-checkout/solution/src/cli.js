import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { describeLine } from "./cart.js";
import { checkout } from "./checkout.js";
import { parseCsv } from "./csv.js";
import { formatCents } from "./money.js";

const options = { coupon: { type: "string" }, region: { type: "string" } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const lines = parseCsv(readFileSync(positionals[0], "utf8")).map(([sku, cents, count]) => ({ sku, cents, count }));
try {
  const { discount, tax, total } = checkout(lines, values);
  for (const line of lines) console.log(describeLine(line));
  if (discount) console.log(`Discount ${formatCents(discount)}`);
  if (tax) console.log(`Tax ${formatCents(tax)}`);
  console.log(`Total ${formatCents(total)}`);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
