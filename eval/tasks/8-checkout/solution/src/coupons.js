export function discount(cents, code) {
  const off = code ? { TEN: Math.round(cents / 10), FIVER: 500 }[code.toUpperCase()] : 0;
  if (off === undefined) throw new Error(`Unknown coupon: ${code}`);
  return Math.min(off, cents);
}
