import { backUp } from "./store/backups.js";

/** This is no transaction: each piece of work stands or falls by itself. */
export function createNightly(app) {
  function run() {
    const failures = [];
    /** Gives what the work gave for each record, leaving out failures and nulls. */
    const each = (records, work) =>
      records.flatMap(({ id }) => {
        try {
          return work(id) ?? [];
        } catch (error) {
          failures.push(`${id}: ${error.message}`);
          return [];
        }
      });

    const cancelled = each(app.orders.stale(), (id) => app.orders.cancel(id, "as it was not shipped in time").id);
    const placed = each(app.standing.due(), (id) => app.standing.placeNext(id)?.id);
    const reminded = each(app.reminders.due(), (id) => {
      app.reminders.send(id);
      return id;
    });
    const mailed = app.outbox.deliver();
    const backup = backUp(app.store, app.today());
    return { cancelled, placed, reminded, mailed, backup, failures };
  }

  return { run };
}
