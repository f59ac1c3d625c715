import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { depot, lines, temporaryHome } from "./helpers.js";

test("an order that waits too long is cancelled", () => {
  const { app, order, wait } = depot();
  const { id } = order({ TEA: 5 });
  wait(30);
  assert.deepEqual(app.nightly.run().cancelled, []);
  wait(1);
  assert.deepEqual(app.nightly.run().cancelled, [id]);
  assert.equal(app.stock.level("TEA").reserved, 0);
});

test("a standing order that fails does not stop the next", () => {
  const { app, sent } = depot();
  app.standing.add({ customerId: "C1", lines: lines({ TEA: 500 }), everyDays: 7 });
  app.standing.add({ customerId: "C2", lines: lines({ TEA: 5 }), everyDays: 7 });
  assert.deepEqual(app.nightly.run().placed, ["O1"]);
  assert.deepEqual(app.nightly.run().placed, []);
  app.products.update("TEA", { cents: 500 });
  app.outbox.deliver();
  assert.deepEqual(
    sent.map(({ subject }) => subject),
    ["Standing order S1 was skipped", "Order O1", "New price for Black tea", "New price for Black tea"],
  );
});

test("each reminder is sent once", () => {
  const { app, invoice, wait } = depot();
  invoice({ TEA: 1 });
  const counts = [36, 1, 1, 13, 24, 30].map((days) => {
    wait(days);
    return app.nightly.run().reminded.length;
  });
  assert.deepEqual(counts, [0, 1, 0, 1, 1, 0]);
});

test("mail that cannot be sent waits", () => {
  const { app, order } = depot();
  order({ TEA: 1 });
  app.mailer.send = () => assert.fail("down");
  assert.deepEqual([app.outbox.deliver(), app.outbox.waiting().length], [0, 1]);
});

test("seven backups are kept", (t) => {
  const home = temporaryHome(t);
  const { app, wait } = depot({ home });
  for (let night = 0; night < 9; night += 1) {
    app.nightly.run();
    wait(1);
  }
  assert.equal(readdirSync(join(home, "backups")).length, 7);
});
