// Each of these gives the value in its usual form, or throws `invalid`.
import { isDate } from "./dates.js";
import { invalid } from "./errors.js";

export function text(value, name) {
  if (typeof value !== "string" || value.trim() === "") throw invalid(`${name} must be some text`);
  return value.trim();
}

export function whole(value, name, least = 0) {
  if (!Number.isSafeInteger(value) || value < least) throw invalid(`${name} must be a whole number from ${least}`);
  return value;
}

export function flag(value, name) {
  if (typeof value !== "boolean") throw invalid(`${name} must be true or false`);
  return value;
}

export function oneOf(value, name, choices) {
  if (!choices.includes(value)) throw invalid(`${name} must be one of ${choices.join(", ")}`);
  return value;
}

export function date(value, name) {
  if (!isDate(value)) throw invalid(`${name} must be a date, as YYYY-MM-DD`);
  return value;
}

export function email(value, name) {
  if (!/^[^\s@]+@[^\s@]+$/.test(text(value, name))) throw invalid(`${name} must be a mail address`);
  return value.trim().toLowerCase();
}

export function code(value, name) {
  const upper = text(value, name).toUpperCase();
  if (!/^[A-Z][A-Z0-9-]{0,23}$/.test(upper)) throw invalid(`${name} must be a letter, then letters, digits or dashes`);
  return upper;
}

export function list(value, name) {
  if (!Array.isArray(value) || value.length === 0) throw invalid(`${name} must list something`);
  return value;
}

export function orNull(rule) {
  return (value, name) => (value === null ? null : rule(value, name));
}

/** Checks each field that is given by its rule. A field that has no rule is refused. */
export function fields(input, rules) {
  const given = Object.entries(input ?? {}).filter(([, value]) => value !== undefined);
  return Object.fromEntries(
    given.map(([name, value]) => {
      if (!Object.hasOwn(rules, name)) throw invalid(`Unknown field: ${name}`);
      return [name, rules[name](value, name)];
    }),
  );
}

export function required(record, names) {
  const missing = names.find((name) => record[name] === undefined);
  if (missing) throw invalid(`${missing} is required`);
  return record;
}
