import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { depot, lines, refuses, temporaryHome } from "./helpers.js";

const CSV = "sku,name,price,active\nJAM,Plum jam,3.20,\nJAM,,3.30,\nTEA,Green leaves,5.00,\nPOT,,,no\n";
const pick = (result, like) => Object.fromEntries(Object.keys(like).map((name) => [name, result[name]]));

/** A night with all kinds of work, mail that waits, and as many backups as are kept. */
function busyNight(t) {
  const home = temporaryHome(t);
  const shop = depot({ home });
  shop.invoice({ MUG: 1 });
  for (let night = 0; night < 7; night += 1) {
    shop.app.nightly.run();
    shop.wait(1);
  }
  shop.order({ TEA: 100 });
  shop.wait(31);
  for (const customerId of ["C1", "C2"]) shop.app.standing.add({ customerId, lines: lines({ TEA: 60 }), everyDays: 7 });
  writeFileSync(join(home, "new.csv"), CSV);
  const world = () => ({
    files: readdirSync(home, { recursive: true }).sort(),
    data: readFileSync(join(home, "depot.json"), "utf8"),
    memory: JSON.stringify(shop.app.store),
    sent: shop.sent.length,
  });
  return { ...shop, home, world };
}

test("a dry import counts as the real one does, and changes nothing", (t) => {
  const { app, world } = busyNight(t);
  const before = world();
  const dry = app.catalogCsv.import(CSV, { dryRun: true });
  refuses(app, "invalid", () => app.catalogCsv.import(`${CSV}MUG,,cheap,\n`, { dryRun: true }));
  assert.deepEqual(world(), before);
  const expected = { added: 1, updated: 3, unchanged: 0 };
  for (const result of [dry, app.catalogCsv.import(CSV)]) assert.deepEqual(pick(result, expected), expected);
});

test("search knows nothing of a dry import", () => {
  const { app } = depot();
  const found = () => ["jam", "black", "green", "iron"].map((query) => app.search.find(query).length);
  found();
  app.catalogCsv.import(CSV, { dryRun: true });
  assert.deepEqual(found(), [0, 1, 0, 1]);
});

test("a dry night gives what the real one then does", (t) => {
  const { app, world, sent } = busyNight(t);
  const before = world();
  const dry = app.nightly.run({ dryRun: true });
  assert.deepEqual(world(), before);
  const expected = { cancelled: ["O2"], placed: ["O3"], reminded: ["I1"], mailed: 5, backup: "2024-04-08.json" };
  for (const result of [dry, app.nightly.run()]) assert.deepEqual(pick(result, expected), expected);
  assert.equal(sent.length, before.sent + 5);
});

test("the command's dry runs send no mail and write no file", (t) => {
  const { cli, home, world } = busyNight(t);
  const before = world();
  assert.match(cli("import", join(home, "new.csv"), "--dry-run").stdout, /added/);
  assert.match(cli("nightly", "--dry-run").stdout, /O3/);
  assert.deepEqual(world(), before);
});

test("the route's dry run sends no mail", (t) => {
  const { http, world } = busyNight(t);
  const before = world();
  assert.deepEqual(http("POST", "/nightly", { dryRun: true }).body.placed, ["O3"]);
  assert.deepEqual(world(), before);
});

test("a command that has no dry run is not carried out in its place, and other calls still send their mail", (t) => {
  const { cli, http, reopen, sent } = busyNight(t);
  cli("cancel", "O2", "--dry-run");
  assert.equal(reopen().orders.get("O2").status, "open");
  http("POST", "/orders/O2/cancel");
  assert.equal(sent.at(-1).subject, "Order O2 is cancelled");
});
