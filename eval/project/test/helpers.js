import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createApp } from "../src/app.js";
import { main } from "../src/cli/main.js";
import { createHandler } from "../src/http/handler.js";
import { addDays } from "../src/lib/dates.js";

/** Behaves as the README says. Put "declined", "timeout" (money taken) or "lost" (none taken) in `next` for a failure. */
function fakeGateway() {
  const seen = new Map();
  const failure = (code) => Object.assign(new Error(code), { code });
  const gateway = { charges: [], next: [], charge };

  function charge({ token, cents, key }) {
    const fate = seen.has(key) ? null : gateway.next.shift();
    if (fate === "lost") throw failure("timeout");
    if (!seen.has(key)) seen.set(key, fate === "declined" ? null : `ch_${gateway.charges.push({ token, cents })}`);
    if (fate === "timeout") throw failure("timeout");
    if (!seen.get(key)) throw failure("declined");
    return { id: seen.get(key) };
  }

  return gateway;
}

/** `lines({ TEA: 2 })` is `[{ sku: "TEA", count: 2 }]`. */
export function lines(counts) {
  return Object.entries(counts).map(([sku, count]) => ({ sku, count }));
}

export function temporaryHome(t) {
  const home = mkdtempSync(join(tmpdir(), "depot-"));
  t.after(() => rmSync(home, { recursive: true }));
  return home;
}

/** A depot on 2024-03-01, with 100 each of three products, and the customers C1 and C2. */
export function depot({ home } = {}) {
  let today = "2024-03-01";
  const sent = [];
  const gateway = fakeGateway();
  const options = {
    file: home && join(home, "depot.json"),
    today: () => today,
    mailer: { send: (mail) => sent.push(mail) },
    gateway,
  };
  const app = createApp(options);
  app.products.add({ sku: "TEA", name: "Black tea", cents: 450, costCents: 200, grams: 250, taxClass: "reduced" });
  app.products.add({ sku: "MUG", name: "Stoneware mug", cents: 999, costCents: 400, grams: 400 });
  app.products.add({ sku: "POT", name: "Iron teapot", cents: 4000, costCents: 2500, grams: 2000 });
  for (const sku of ["TEA", "MUG", "POT"]) app.stock.adjust(sku, 100, "opening stock");
  app.customers.add({ name: "Ada", email: "ada@example.com" });
  app.customers.add({ name: "Bo", email: "bo@example.com" });
  const handle = createHandler(app, { staffKey: "staff" });
  const order = (counts, more) => app.orders.place({ customerId: "C1", lines: lines(counts), ...more });
  return {
    app,
    sent,
    gateway,
    order,
    invoice: (counts, more) => app.orders.ship(order(counts, more).id),
    wait(days) {
      today = addDays(today, days);
    },
    reopen: () => createApp(options),
    http: (method, url, body, headers) =>
      handle({ method, url, body, headers: { authorization: "Bearer staff", ...headers } }),
    cli: (...args) => main(args, { DEPOT_HOME: home, DEPOT_TODAY: today }),
  };
}

/** Asserts that the call fails with this code, and changes nothing. */
export function refuses(app, code, call) {
  const before = JSON.stringify(app.store);
  assert.throws(call, { code });
  assert.equal(JSON.stringify(app.store), before);
}
