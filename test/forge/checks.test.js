import { describe, expect, test } from "vitest";
import { until } from "../support/sandbox.js";
import { repliesIn, says, team, teamWithPull, waitingFor } from "./team.js";

const OUTAGE = says({ questions: ["The registry is down. Run it again?"] });

describe.each([
  { token: "a classic token", readsCheckRuns: true },
  { token: "a fine-grained token", readsCheckRuns: false },
])("with $token", ({ readsCheckRuns }) => {
  const pullFor = async (options) => {
    const made = await teamWithPull(options);
    made.hub.token.readsCheckRuns = readsCheckRuns;
    return made;
  };

  test("a workflow that awaits approval or cannot start is not green, whatever else is", async () => {
    const { box, hub, pull, follow } = await pullFor();
    hub.required = ["cla"];
    hub.status(pull.headRefOid(), "cla", "SUCCESS");

    hub.workflow(pull.headRefOid(), "Tests", "ACTION_REQUIRED");
    expect(waitingFor(await follow("--merge"))).toMatch(/run Tests, which .* awaits approval/);
    hub.workflow(pull.headRefOid(), "Tests", "STARTUP_FAILURE");
    expect(waitingFor(await follow("--merge"))).toBe("a fix to Tests, which could not start");
    expect(box.calls("coder")).toHaveLength(1);
    hub.workflow(pull.headRefOid(), "Tests", "SUCCESS");
    expect((await follow("--merge")).data.merged).toBe(true);
  });

  test("an optional workflow that was cancelled before it made a job holds nothing up", async () => {
    const { hub, pull, follow } = await pullFor();
    hub.required = ["test"];
    hub.check(pull.headRefOid(), "test", "SUCCESS");
    hub.workflow(pull.headRefOid(), "Preview", "CANCELLED", "preview.yml");

    expect((await follow("--merge")).data.merged).toBe(true);
  });

  test.each(["FAILURE", "SUCCESS"])(
    "after a push, a check that ended in %s before is awaited, although another is green",
    async (state) => {
      const { hub, pull, follow } = await pullFor();
      hub.status(pull.headRefOid(), "jenkins", state);
      hub.comment(pull, "ada", "Add a file.");
      await follow();
      hub.status(pull.headRefOid(), "cla", "SUCCESS");
      await follow();
      hub.status(pull.headRefOid(), "cla", "SUCCESS");

      expect((await follow("--merge")).data).toMatchObject({
        merged: false,
        pull_request_status: { checks: "pending" },
      });
      hub.status(pull.headRefOid(), "jenkins", "SUCCESS");
      expect((await follow("--merge")).data.merged).toBe(true);
    },
  );

  test("tests that were skipped are not green, although a status is", async () => {
    const { hub, pull, follow } = await pullFor();
    hub.check(pull.headRefOid(), "test", "SKIPPED");
    hub.status(pull.headRefOid(), "cla", "SUCCESS");

    expect(waitingFor(await follow("--merge"))).toBe("a first check");
  });

  test("a workflow that never ran is not hidden by another of the same name", async () => {
    const { hub, pull, follow } = await pullFor();
    hub.workflow(pull.headRefOid(), "CI", "STARTUP_FAILURE", "tests.yml");
    hub.workflow(pull.headRefOid(), "CI", "SUCCESS", "lint.yml");
    hub.status(pull.headRefOid(), "cla", "SUCCESS");

    expect(waitingFor(await follow("--merge"))).toBe("a fix to CI, which could not start");
  });

  test("a required job that is skipped waits for the jobs of its workflow that did not pass", async () => {
    const { box, hub, pull, follow } = await pullFor();
    hub.required = ["lint", "test"];
    const report = (build) => {
      hub.status(pull.headRefOid(), "preview", "FAILURE");
      hub.check(pull.headRefOid(), "lint", "SUCCESS");
      hub.check(pull.headRefOid(), "build", build, "It does not compile");
      hub.check(pull.headRefOid(), "test", "SKIPPED");
    };

    report("CANCELLED");
    expect(waitingFor(await follow("--merge"))).toMatch(/run CI \/ build, which was cancelled/);
    report("FAILURE");
    expect((await follow("--merge")).data.merged).toBe(false);
    expect(box.prompt("coder", "ci-1")).toContain("It does not compile");
    report("SUCCESS");
    expect((await follow("--merge")).data.merged).toBe(true);
  });

  test("a required check that ends as neutral has run, and so needs no other job of its workflow", async () => {
    const { box, hub, pull, follow } = await pullFor();
    hub.required = ["test", "reviewdog"];
    hub.check(pull.headRefOid(), "test", "SUCCESS");
    hub.check(pull.headRefOid(), "reviewdog", "NEUTRAL");
    hub.check(pull.headRefOid(), "canary", "FAILURE", "Optional and red");

    expect((await follow("--merge")).data.merged).toBe(true);
    expect(box.calls("coder")).toHaveLength(1);
  });

  test("only required checks are waited for and repaired", async () => {
    const { box, hub, pull, follow } = await pullFor();
    hub.ruled = ["test"];
    const report = (conclusion) => {
      hub.status(pull.headRefOid(), "preview", "PENDING");
      hub.check(pull.headRefOid(), "nightly", "FAILURE", "Optional and red");
      if (conclusion) hub.check(pull.headRefOid(), "test", conclusion, "Required and red");
    };

    report();
    expect((await follow("--merge")).data).toMatchObject({ merged: false, pull_request_status: { rounds: 0 } });
    report("FAILURE");
    await follow("--merge");
    expect(box.prompt("coder", "ci-1")).toContain("Required and red");
    expect(box.prompt("coder", "ci-1")).not.toContain("Optional");
    report("SUCCESS");
    const { data, stderr } = await follow("--merge");
    expect(data.merged).toBe(true);
    expect(stderr).toContain("although CI / nightly failed");
  });
});

test("a workflow that the branch has broken is repaired", async () => {
  const coders = { "step-1": "mkdir -p .github/workflows; echo 'on: [' > .github/workflows/new.yml" };
  const { box, hub, pull, follow } = await teamWithPull({ coders });
  hub.workflow(pull.headRefOid(), ".github/workflows/new.yml", "FAILURE");

  await follow();

  expect(box.prompt("coder", "ci-1")).toMatch(/new\.yml[\s\S]*could not start/);
});

test("CI tested the merge with the base, so the coder gets that merge", async () => {
  const { box, hub, pull, colleague, follow } = await teamWithPull({ coders: { "ci-1": "cp theirs.txt seen.txt" } });
  colleague("main", { "theirs.txt": "new on main" });
  hub.check(pull.headRefOid(), "test", "FAILURE");

  await follow();

  expect(hub.git(["show", "pawl/feature:seen.txt"])).toBe("new on main");
  expect(box.calls("coder")).toHaveLength(2);
});

test("follow stays while a repair of CI is held, withdraws it when a re-run passes, and merges", async () => {
  const { box, hub, pull } = await teamWithPull({ coders: { "ci-1": OUTAGE } });
  hub.check(pull.headRefOid(), "test", "FAILURE");
  const { done } = box.start(["follow", "feature", "--merge", "--json"]);
  await until(async () => (await box.json("status", "feature")).data.decisions.length > 0);

  hub.check(pull.headRefOid(), "test", "SUCCESS");

  expect(await done).toMatchObject({ code: 0, data: { merged: true, decisions: [] } });
  expect(box.calls("coder")).toHaveLength(2);
});

test.each([
  ["it is merged", ({ hub, pull }) => hub.squash(pull), { state: "complete", merged: true }],
  ["it is closed", ({ pull }) => Object.assign(pull, { state: "CLOSED" }), { state: "abandoned" }],
  ["a person pushes", ({ colleague }) => colleague("pawl/feature", { "fix.txt": "x" }), { state: "following" }],
])("a held repair is withdrawn by the next `follow --once` after %s", async (_, happen, ending) => {
  const made = await teamWithPull({ coders: { "ci-1": OUTAGE } });
  made.hub.check(made.pull.headRefOid(), "test", "FAILURE");
  expect((await made.follow()).code).toBe(3);
  expect((await made.follow()).code).toBe(3);

  happen(made);

  expect((await made.follow()).data).toMatchObject({ ...ending, decisions: [] });
  expect(made.box.calls("coder")).toHaveLength(2);
});

test("a held step for comments is withdrawn, with no reply, once its threads are resolved", async () => {
  const { hub, pull, follow } = await teamWithPull({ coders: { "comments-1": says({ questions: ["Which name?"] }) } });
  const thread = hub.thread(pull, "ada", "Rename it.");
  expect((await follow()).code).toBe(3);

  thread.isResolved = true;

  expect(await follow()).toMatchObject({ code: 0, data: { decisions: [] } });
  expect(thread.said).toHaveLength(1);
});

test("replies that are owed outlast the withdrawal of a later step", async () => {
  const waits = 'echo ours > app.txt; touch "$OUT/coding"; until [ -e "$OUT/go" ]; do sleep 0.05; done';
  const coders = { "comments-1": waits, "sync-1": says({ questions: ["Whose line stays?"] }) };
  const { box, hub, pull, colleague, follow } = await teamWithPull({ coders });
  const thread = hub.thread(pull, "ada", "Rename it.");
  const first = follow();
  await box.signal("coding");
  colleague("pawl/feature", { "app.txt": "theirs\n" });
  box.write({ go: "" }, box.out);
  expect((await first).code).toBe(3);

  colleague("pawl/feature", { "app.txt": "one\n" });
  await follow();

  expect(repliesIn(thread)).toEqual([expect.stringMatching(/^Changed in/)]);
  expect(box.calls("coder")).toHaveLength(3);
});

test("doctor tries gh, and says what its token lacks", async () => {
  const { box, hub } = await team();
  const found = async () => (await box.json("doctor")).data.checks.find(({ name }) => name === "github");

  expect(await found()).toMatchObject({ status: "pass", message: expect.stringMatching(/checks of acme\/app$/) });
  hub.token.readsCheckRuns = false;
  expect(await found()).toMatchObject({ status: "pass", message: expect.stringContaining("not the check runs") });
  hub.token.readsActions = false;
  expect(await found()).toMatchObject({ status: "warn", message: expect.stringContaining("Let it read Actions") });
  hub.refusal = { status: 401, message: "Bad credentials" };
  expect(await found()).toMatchObject({ status: "warn", message: expect.stringContaining("401") });
});
