import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Database } from "../../src/store/database.ts";
import { sandbox } from "../support/sandbox.js";
import { anchors, ok, refusal, shown, statuses } from "./support.js";

const PATH = ".tugtool/tugplan-kettle.md";
const PLAN = `## Phase 1.0: Kettle

#### Step 1: Fill {#step-1}
##### Step 1.1: Open the tap {#step-1-1}
- [ ] Turn it
##### Step 1.2: Close the tap {#step-1-2}
**Depends on:** #step-1-1
- [ ] Turn it back
- [ ] Wipe the sink

#### Step 2: Boil {#step-2}
**Depends on:** #step-1
##### Step 2.1: Switch on {#step-2-1}
- [ ] Press the switch

#### Step 3: Pour {#step-3}
**Depends on:** #step-2
- [ ] Tilt
`;

const STEP_KEY = "FOREIGN KEY (plan_path, step_anchor) REFERENCES steps";
const SCHEMA_3 = `
  CREATE TABLE schema_version (version);
  CREATE TABLE plans (plan_path PRIMARY KEY, plan_hash, phase_title, status, created_at, updated_at);
  CREATE TABLE steps (plan_path REFERENCES plans, anchor, parent_anchor, step_index, title, status, claimed_by, claimed_at,
    lease_expires_at, heartbeat_at, started_at, completed_at, commit_hash, complete_reason, PRIMARY KEY (plan_path, anchor));
  CREATE TABLE step_deps (plan_path, step_anchor, depends_on, ${STEP_KEY});
  CREATE TABLE checklist_items (id INTEGER PRIMARY KEY, plan_path, step_anchor, kind, ordinal, text, status, reason, ${STEP_KEY});
  CREATE TABLE step_artifacts (id INTEGER PRIMARY KEY, plan_path, step_anchor, kind, summary, recorded_at, ${STEP_KEY});
  INSERT INTO schema_version VALUES (3);`;

/** Its times are 365 days early, as tugtool wrote them, except for the ends of leases. */
const rows = (owner) => `
  INSERT INTO plans VALUES ('${PATH}', 'abc', 'Kettle', 'active', '2023-06-01T08:00:00.000Z', NULL),
    ('.tugtool/tugplan-other.md', 'def', 'Other', 'active', '2024-01-01T00:00:00.000Z', NULL);
  INSERT INTO steps (plan_path, anchor, parent_anchor, step_index, title, status) VALUES
    ('${PATH}', 'step-1', NULL, 0, 'Fill', 'in_progress'), ('${PATH}', 'step-1-1', 'step-1', 1, 'Open the tap', 'completed'),
    ('${PATH}', 'step-1-2', 'step-1', 2, 'Close the tap', 'in_progress'), ('${PATH}', 'step-2', NULL, 3, 'Boil', 'pending'),
    ('${PATH}', 'step-2-1', 'step-2', 4, 'Switch on', 'pending'), ('${PATH}', 'step-3', NULL, 5, 'Pour', 'pending'),
    ('.tugtool/tugplan-other.md', 'step-1', NULL, 0, 'Has no items', 'pending'),
    ('.tugtool/tugplan-other.md', 'step-2', NULL, 1, 'Has one', 'pending');
  UPDATE steps SET claimed_by = '${owner}', claimed_at = '2023-06-01T09:00:00.000Z',
    lease_expires_at = '2024-05-31T11:00:00.000Z' WHERE status != 'pending';
  UPDATE steps SET completed_at = '2023-06-01T09:30:00.000Z', commit_hash = 'c0ffee' WHERE status = 'completed';
  INSERT INTO step_deps VALUES ('${PATH}', 'step-1-2', 'step-1-1'), ('${PATH}', 'step-2', 'step-1'), ('${PATH}', 'step-3', 'step-2');
  INSERT INTO checklist_items (plan_path, step_anchor, kind, ordinal, text, status, reason) VALUES
    ('${PATH}', 'step-1-1', 'task', 0, 'Turn it', 'completed', NULL), ('${PATH}', 'step-1-2', 'task', 0, 'Turn it back', 'open', NULL),
    ('${PATH}', 'step-1-2', 'task', 1, 'Wipe the sink', 'deferred', 'no cloth'),
    ('${PATH}', 'step-2-1', 'task', 0, 'Press the switch', 'open', NULL), ('${PATH}', 'step-3', 'task', 0, 'Tilt', 'open', NULL),
    ('.tugtool/tugplan-other.md', 'step-2', 'task', 0, 'One', 'open', NULL);
  INSERT INTO step_artifacts VALUES (1, '${PATH}', 'step-1', 'architect_strategy', 'Use the cold tap', '2023-06-01T09:05:00.000Z');`;

/** What tugtool's own migration did: the containers go, and the rows that name them stay. */
const DAMAGE = `
  PRAGMA foreign_keys = OFF;
  DELETE FROM steps WHERE plan_path = '${PATH}' AND anchor IN ('step-1', 'step-2');
  ALTER TABLE steps DROP COLUMN parent_anchor;
  UPDATE schema_version SET version = 4;`;

function writeLegacyStore(box, { later = "", owner = "/gone/worktree" } = {}) {
  const file = join(box.root, ".tugtool/state.db");
  mkdirSync(join(file, ".."), { recursive: true });
  const db = new Database(file);
  db.exec(`PRAGMA journal_mode = WAL; BEGIN; ${SCHEMA_3} ${rows(owner)} COMMIT; ${later}`);
  db.close();
  return file;
}

test.each([
  ["schema 3, when its plan is first opened", { [PATH]: PLAN }, "", ["ready", "kettle"]],
  ["schema 3, whose plan has gone", {}, "", ["import"]],
  ["schema 4 as tugtool damaged it, whose plan has gone", {}, DAMAGE, ["import", ".tugtool/state.db"]],
])("%s: no order, mark or artifact is lost, and the file is left alone", async (_, files, later, args) => {
  const box = sandbox({ files });
  const file = writeLegacyStore(box, { later });
  const oldStore = () => ({ bytes: readFileSync(file), folder: readdirSync(join(file, "..")) });
  const before = oldStore();

  await ok(box.json("state", ...args));
  const plan = await shown(box, "kettle");
  expect(plan.steps).toMatchObject([
    { anchor: "step-1-1", status: "completed", commit_hash: "c0ffee", completed_at: "2024-05-31T09:30:00.000Z" },
    {
      anchor: "step-1-2",
      status: "in_progress",
      claimed_by: "/gone/worktree",
      artifacts: [{ summary: "Use the cold tap" }],
    },
    { anchor: "step-2-1", step_index: 2, depends_on: ["step-1-1", "step-1-2"] },
    { anchor: "step-3", step_index: 3, depends_on: ["step-2-1"] },
  ]);
  expect(plan.checklist_items[2]).toMatchObject({ text: "Wipe the sink", status: "deferred", reason: "no cloth" });

  await ok(box.json("state", "import"));
  const { plans } = await ok(box.json("state", "show"));
  expect(plans[0]).toEqual(plan);
  expect(anchors(plans[1].steps)).toEqual(["step-1", "step-2"]);
  expect(oldStore()).toEqual(before);
});

test("run takes the state over too, and builds on what the old worktree committed", async () => {
  const box = sandbox({ files: { [PATH]: PLAN }, agent: { coder: 'test -e tap.txt && touch "$PAWL_STEP.txt"' } });
  const old = join(box.top, "old");
  box.git("worktree", "add", "-b", "tugplan/kettle", old);
  box.write({ "tap.txt": "" }, old);
  box.git("-C", old, "add", "--all");
  box.git("-C", old, "commit", "--message", "Open the tap");
  writeLegacyStore(box, { owner: old });

  await ok(box.json("run", PATH));
  expect(box.calls("coder").map(({ step }) => step)).toEqual(["step-1-2", "step-2-1", "step-3"]);
});

test("a database that cannot be read is said to be so, and a step that was rewritten is not taken as done", async () => {
  const box = sandbox({ files: { [PATH]: PLAN.replace("Open the tap", "Fetch a bottle") } });
  const file = writeLegacyStore(box, { later: "UPDATE schema_version SET version = 9" });
  expect(await refusal(box.json("state", "init", "kettle"))).toEqual({ exit: 1, issue: "E046" });
  expect(await refusal(box.json("state", "import", PATH))).toEqual({ exit: 1, issue: "E046" });

  const db = new Database(file);
  db.exec("UPDATE schema_version SET version = 3");
  const { data, issues } = await box.json("state", "show", "kettle");
  db.close();
  expect(statuses(data.plan)["step-1-1"]).toBe("pending");
  expect(issues).toMatchObject([{ severity: "warning", message: expect.stringContaining("step-1-1") }]);
});
