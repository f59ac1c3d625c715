const DAY_MS = 86_400_000;

export function systemToday() {
  return new Date().toISOString().slice(0, 10);
}

export function isDate(text) {
  if (!/^\d{4}-\d{2}-\d{2}$/.test(text) || Number.isNaN(Date.parse(text))) return false;
  return addDays(text, 0) === text;
}

export function addDays(date, days) {
  return new Date(Date.parse(date) + days * DAY_MS).toISOString().slice(0, 10);
}

export function daysBetween(earlier, later) {
  return Math.round((Date.parse(later) - Date.parse(earlier)) / DAY_MS);
}

/** Both ends count, and either may be left out. */
export function isWithin(date, { from, to } = {}) {
  return (!from || date >= from) && (!to || date <= to);
}
