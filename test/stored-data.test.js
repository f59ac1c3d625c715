import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { plainCommand } from "../src/plan/plan.ts";
import { NO_PROOF } from "../src/proof/proof.ts";
import { Database } from "../src/store/database.ts";
import { MIGRATIONS } from "../src/store/open.ts";
import { PROJECT, planOf, sandbox } from "./support/sandbox.js";

const FIXTURES = join(PROJECT, "test/fixtures/stores");

function leftBy(schema) {
  const box = sandbox({ branch: "empty" });
  box.git("fetch", "--quiet", join(FIXTURES, schema, "repository.bundle"), "refs/*:refs/*");
  box.git("switch", "--quiet", "main");
  cpSync(join(FIXTURES, schema, "state.db"), join(box.root, ".git/pawl/state.db"));
  cpSync(join(FIXTURES, schema, "pawl.toml"), join(box.root, "pawl.toml"));
  return box;
}

test("every schema version has a fixture (node scripts/store-fixture.js)", () => {
  expect(readdirSync(FIXTURES).sort()).toEqual(MIGRATIONS.map((_, index) => `schema-${index + 1}`).sort());
});

test.each(readdirSync(FIXTURES))(
  "the store and the pawl.toml of %s open whole, and the task carries on",
  async (name) => {
    const box = leftBy(name);
    box.script(
      "stand-in",
      `OUT=${box.out} exec ${box.agent({ coder: 'rm -f broken; touch "$PAWL_STEP.txt"' }).command[0]}`,
    );

    expect((await box.json("status", "feature")).data).toMatchObject({
      state: "executing",
      steps: [
        { status: "completed", proven: true },
        { status: "waiting" },
        { status: "in_progress", attempts: 1 },
        { status: "pending" },
      ],
      decisions: [{ step: "step-2", message: expect.stringContaining("Which database?") }],
      usage: { cost_usd: 2 },
    });
    expect((await box.pawl("log", "feature")).stdout).toMatch(/step-1 +landed/);
    expect((await box.json("checkpoints", "feature")).data.checkpoints).toHaveLength(2);
    await box.pawl("answer", "feature", "SQLite");

    expect((await box.json("run", "feature.md", "--merge")).data.merged).toBe(true);
    expect(box.landed("main").sort()).toEqual(["step-1", "step-2", "step-3", "step-4"]);
    expect(box.calls("coder").map(({ step }) => step)).not.toContain("step-1");
    expect(box.prompt("coder", "step-3", 2)).toMatch(/test ! -e broken[\s\S]*Add no dependencies/);
  },
);

test.each([
  { witness: "grep -q new app.txt", look: "weak" },
  { witness: "node app.js", look: "tested" },
  { witness: "sort keeps equal items in order", look: "tested" },
])("in schema 2, a step that `$witness` fails without is shown as $look", async ({ witness, look }) => {
  const box = leftBy("schema-2");
  const checkpoints = ["grep -q new app.txt", "node app.js"].map((run) => ({ text: run, command: plainCommand(run) }));
  const proof = { ...NO_PROOF, witness: { name: witness, others: 0, onlyLoading: false } };
  const db = new Database(join(box.root, ".git/pawl/state.db"));
  db.run(
    `UPDATE step_details SET spec = json_set(spec, '$.checkpoints', json(?)), record = json_set(record, '$.proof', json(?))
     WHERE anchor = 'step-1'`,
    JSON.stringify(checkpoints),
    JSON.stringify(proof),
  );
  db.close();

  const { stdout } = await box.pawl("status", "feature");

  expect(stdout.includes("weakly tested") ? "weak" : "tested").toBe(look);
  expect((await box.json("status", "feature")).data.steps[0].evidence).toBe("tested");
});

test("a task keeps the steps that an earlier version read in its plan, and none is built twice", async () => {
  const coder = `if [ $PAWL_STEP$PAWL_ATTEMPT = step-21 ]; then result '{"questions":["Which?"]}'; else touch $PAWL_STEP; fi`;
  const box = sandbox({ files: { "feature.md": planOf([], [1]) }, agent: { coder } });
  await box.pawl("run", "feature.md");
  const db = new Database(join(box.root, ".git/pawl/state.db"));
  db.exec("UPDATE step_details SET spec = json_set(spec, '$.title', 'As it was read then') WHERE anchor = 'step-1'");
  db.close();
  await box.pawl("answer", "feature", "This");

  const { code, stderr } = await box.pawl("run", "feature.md", "--merge");

  expect({ code, stderr }).toEqual({ code: 0, stderr: expect.stringContaining("keeps those that it began with") });
  expect(box.calls("coder").map(({ step }) => step)).toEqual(["step-1", "step-2", "step-2"]);
});
