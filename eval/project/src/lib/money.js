import { invalid } from "./errors.js";

export function sum(items, pick = (item) => item) {
  return items.reduce((total, item) => total + pick(item), 0);
}

/** To the nearest cent, and halves upward. */
export function percentOf(cents, percent) {
  return Math.round((cents * percent) / 100);
}

/** Splits an amount in proportion to some weights. The parts add up to it exactly. */
export function allocate(cents, weights) {
  const whole = sum(weights);
  let seen = 0;
  let given = 0;
  return weights.map((weight) => {
    seen += weight;
    const part = whole === 0 ? 0 : Math.round((cents * seen) / whole) - given;
    given += part;
    return part;
  });
}

export function formatAmount(cents) {
  const size = Math.abs(cents);
  return `${cents < 0 ? "-" : ""}${Math.floor(size / 100)}.${String(size % 100).padStart(2, "0")}`;
}

export function formatMoney(cents) {
  return `${cents < 0 ? "-" : ""}$${formatAmount(Math.abs(cents))}`;
}

export function parseAmount(text) {
  const match = /^(-?)\$?(\d+)(?:\.(\d{1,2}))?$/.exec(String(text).trim().replaceAll(",", ""));
  if (!match) throw invalid(`Not an amount: ${text}`);
  const cents = Number(match[2]) * 100 + Number((match[3] ?? "").padEnd(2, "0"));
  return match[1] ? -cents : cents;
}
