import * as check from "../lib/check.js";
import { conflict, notFound } from "../lib/errors.js";

const RULES = {
  name: check.text,
  email: check.email,
  region: (value, name) => check.oneOf(value, name, ["home", "export"]),
  termsDays: check.whole,
  creditLimit: check.orNull(check.whole),
  card: check.orNull(check.text),
};

const DEFAULTS = { region: "home", termsDays: 30, creditLimit: null, card: null, prices: {} };

export function createCustomers(app) {
  const table = app.store.table("customers");

  function get(id) {
    const customer = table.get(id);
    if (!customer) throw notFound("customer", id);
    return customer;
  }

  function save(customer) {
    const [other] = table.where(({ id, email }) => email === customer.email && id !== customer.id);
    if (other) throw conflict(`${customer.email} belongs to ${other.id}`);
    table.put(customer.id, customer);
    return get(customer.id);
  }

  function add(input) {
    const given = check.required(check.fields(input, RULES), ["name", "email"]);
    return save({ id: app.store.nextId("C"), ...DEFAULTS, ...given });
  }

  function update(id, changes) {
    return save({ ...get(id), ...check.fields(changes, RULES) });
  }

  /** A price of null ends the agreement. */
  function agreePrice(id, given, cents) {
    const customer = get(id);
    const { sku } = app.products.get(given);
    if (cents === null) delete customer.prices[sku];
    else customer.prices[sku] = check.whole(cents, "cents");
    return save(customer);
  }

  return { get, add, update, agreePrice, list: table.all };
}
