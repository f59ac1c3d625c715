import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { planOf, until } from "../support/sandbox.js";
import { says, team, teamWithPull, waitingFor } from "./team.js";

test("no checks, a cancelled one and one that is red on the base too are neither green nor repaired", async () => {
  const { box, hub, pull, colleague, follow } = await teamWithPull();
  const head = pull.headRefOid();

  expect(waitingFor(await follow("--merge"))).toBe("a first check");
  hub.check(head, "lint", "SUCCESS");
  hub.check(head, "test", "CANCELLED");
  expect(waitingFor(await follow("--merge"))).toContain("CI / test, which was cancelled");
  hub.check(head, "test", "FAILURE");
  hub.check(hub.git(["rev-parse", "main"]), "test", "FAILURE");
  expect(waitingFor(await follow("--merge"))).toContain("a fix to main");
  expect((await box.pawl("status", "feature")).stdout).toMatch(
    /Pull request +\S+pull\/1: open, waits for a fix to main/,
  );

  const fix = colleague("main", { "fix.txt": "fixed" });
  await follow("--merge");
  expect(hub.git(["rev-parse", "pawl/feature^1"])).toBe(fix);
  expect(box.calls("coder")).toHaveLength(1);
  expect(pull.state).toBe("OPEN");
});

test("a conflict with the base is resolved, checked and pushed, and the user's branch stays", async () => {
  const coders = { "step-1": "echo ours > app.txt", "sync-1": "echo both > app.txt" };
  const { box, hub, pull, colleague, follow } = await teamWithPull({ coders });
  const [before, main] = [pull.headRefOid(), box.git("rev-parse", "main")];
  const theirs = colleague("main", { "app.txt": "theirs\n" });

  expect((await follow()).code).toBe(0);

  expect(hub.git(["log", "-1", "--format=%P", "pawl/feature"])).toBe(`${before} ${theirs}`);
  expect(pull.mergeable()).toBe("MERGEABLE");
  expect(box.git("rev-parse", "main")).toBe(main);
});

test("a stacked pull request takes its task along to its new base", async () => {
  const { box, hub, addRemote, colleague, follow } = await team({ coders: { "sync-1": "echo both > app.txt" } });
  addRemote("fork", "me");
  box.git("config", "branch.main.pushRemote", "fork");
  box.git("switch", "--create", "lower");
  box.commit({ "app.txt": "lower\n" });
  box.git("push", "--set-upstream", "origin", "lower");
  await box.json("run", "feature.md", "--pr");
  const [pull] = hub.pulls;
  colleague("main", { "app.txt": "lower, as it was merged\n" });
  hub.git(["branch", "-D", "lower"]);
  pull.baseRefName = "main";
  box.git("switch", "main");
  box.git("branch", "-D", "lower");

  await follow();
  expect(hub.git(["log", "-1", "--format=%s", "pawl/feature"])).toBe("Merge main into pawl/feature");

  hub.squash(pull);
  expect((await follow()).data).toMatchObject({ merged: true, target: "main" });
  box.git("pull");
  await box.pawl("clean");
  expect(box.refs("refs/heads")).toEqual(["refs/heads/main"]);
});

test("what a new base holds is no part of the task, although the user has no such branch", async () => {
  const coders = { "step-1": "echo ours > app.txt", "sync-1": "echo both > app.txt" };
  const { box, hub, pull, colleague, follow } = await teamWithPull({ coders });
  hub.git(["branch", "release", "main"]);
  colleague("release", { "app.txt": "theirs\n", ".github/workflows/ci.yml": "on: [" });
  pull.baseRefName = "release";

  expect((await follow()).code).toBe(0);
  hub.workflow(pull.headRefOid(), "CI", "STARTUP_FAILURE");
  await follow();

  expect(box.calls("coder").map(({ step }) => step)).toEqual(["step-1", "sync-1"]);
});

test("a person's commits are adopted: after Pawl's, beside a repair, and amended", async () => {
  const coders = {
    "ci-1": 'touch "$OUT/coding" ci.txt; until [ -e "$OUT/go" ]; do sleep 0.05; done',
    "repair-1": "rm broken",
  };
  const { box, hub, pull, colleague, follow } = await teamWithPull({ coders });
  const tip = () => box.git("rev-parse", "pawl/feature");

  const breaking = colleague("pawl/feature", { broken: "" });
  await follow();
  expect(hub.git(["rev-parse", "pawl/feature^"])).toBe(breaking);
  expect(box.files("pawl/feature")).not.toContain("broken");

  hub.check(tip(), "test", "FAILURE");
  const repairing = follow();
  await box.signal("coding");
  colleague("pawl/feature", { "theirs.txt": "x" });
  box.write({ go: "" }, box.out);
  await repairing;
  expect(box.files("pawl/feature")).toEqual(expect.arrayContaining(["ci.txt", "theirs.txt"]));
  expect(pull.headRefOid()).toBe(tip());

  const amended = colleague("pawl/feature", { "more.txt": "x" }, "--amend", "--no-edit");
  await follow();
  expect(tip()).toBe(amended);

  hub.git(["update-ref", "refs/heads/pawl/feature", breaking]);
  expect((await follow()).data.decisions).toMatchObject([{ message: expect.stringContaining("lacks work") }]);
  expect(pull.headRefOid()).toBe(breaking);
});

test("a merge is pinned to the commit that was checked", async () => {
  const { hub, pull, colleague, follow } = await teamWithPull();
  hub.check(pull.headRefOid(), "test", "SUCCESS");
  hub.aroundWrite = (write, name) => {
    if (name === "mergePullRequest") colleague("pawl/feature", { "late.txt": "x" });
    return write();
  };

  expect(await follow("--merge")).toMatchObject({ code: 0, data: { merged: false } });
  expect(waitingFor(await follow("--merge"))).toBe("CI / test to run again");
  expect(pull.state).toBe("OPEN");
});

test("a queue is joined once, being put out of it asks a person, and its merge ends the task", async () => {
  const { box, hub, pull, follow } = await teamWithPull();
  hub.hasQueue = true;
  hub.check(pull.headRefOid(), "test", "SUCCESS");

  expect((await follow("--merge")).data).toMatchObject({ merged: false, pull_request_status: { state: "queued" } });
  pull.isInMergeQueue = false;
  expect((await follow("--merge")).code).toBe(3);
  expect(hub.writes.filter((name) => name === "enqueuePullRequest")).toHaveLength(1);
  await box.pawl("retry", "feature");
  await follow("--merge");
  hub.squash(pull);
  expect((await follow()).data).toMatchObject({ state: "complete", merged: true });
});

test("a long wait asks a person, and a closed pull request abandons the task", async () => {
  const { box, pull, follow } = await teamWithPull({ config: { limits: { follow_hours: 0.0001 } } });

  expect(await box.json("follow", "feature")).toMatchObject({
    code: 3,
    data: { decisions: [{ message: expect.stringContaining("limits.follow_hours") }] },
  });
  pull.state = "CLOSED";
  expect(await follow()).toMatchObject({ code: 1, data: { state: "abandoned" } });
});

test("a lost network and a rate limit are waited out, and a bad token is not", async () => {
  const { box, hub, follow } = await team();
  const waitsFor = (what) =>
    until(async () => (await box.json("status", "feature")).data?.pull_request_status?.waiting_for === what);
  box.write({ offline: "" }, box.out);
  const { child, done } = box.start(["run", "feature.md", "--pr", "--follow", "--json"]);

  await waitsFor("GitHub to answer");
  const headers = { "x-ratelimit-remaining": "0", "x-ratelimit-reset": Math.floor(Date.now() / 1000) };
  hub.refusal = { status: 403, message: "API rate limit exceeded for user ID 1.", headers };
  rmSync(join(box.out, "offline"));
  await waitsFor("GitHub's rate limit to lift");
  hub.refusal = null;
  await waitsFor("a first check");
  child.kill("SIGINT");
  expect((await done).code).toBe(130);

  hub.refusal = { status: 401, message: "Bad credentials" };
  expect((await follow()).data.decisions).toMatchObject([{ message: expect.stringContaining("Bad credentials") }]);
  hub.refusal = null;
  expect((await follow()).code).toBe(0);
  expect(hub.pulls).toHaveLength(1);
});

test("the body shows each demonstration's real output, and the commit that gave it", async () => {
  const demos = [{ criterion: "It counts on", command: "cat app.txt" }];
  const { pull } = await teamWithPull({
    config: { sandbox: false },
    coders: { "step-1": "echo two > app.txt" },
    roles: { reviewer: says({ verdict: "approve", demos }) },
  });

  expect(pull.body).toMatch(/It counts on\*\*, as of \w{8}.*# Before \(exit 0\)\none.*# After \(exit 0\)\ntwo/s);
});

test("--pr again, with no following, brings the same pull request up to date", async () => {
  const { box, hub, pull } = await teamWithPull();
  box.commit({ "feature.md": planOf([], [1]) });

  expect((await box.json("run", "feature.md", "--pr")).data).toMatchObject({
    state: "complete",
    pull_request: pull.url,
  });
  expect(pull.body).toContain("**step-2**");
  expect(hub.pulls).toHaveLength(1);
});

test.each([
  { flags: ["--pr"], ending: { state: "complete" } },
  { flags: ["--pr", "--follow"], ending: { state: "complete", merged: true } },
])("killed as it opens, and merged before $flags runs again, no second one is opened", async ({ flags, ending }) => {
  const { box, hub, colleague } = await team();
  const killed = box.start(["run", "feature.md", ...flags]);
  hub.aroundWrite = async (write) => {
    const written = write();
    killed.child.kill("SIGKILL");
    await killed.done;
    return written;
  };
  await killed.done;
  colleague("pawl/feature", { "theirs.txt": "x" });
  hub.squash(hub.pulls[0]);

  const again = await box.json("run", "feature.md", ...flags);

  expect(again).toMatchObject({ code: 0, data: { ...ending, pull_request: hub.pulls[0].url } });
  expect(hub.writes).toEqual(["createPullRequest"]);
  expect(hub.git(["branch", "--list", "pawl/*"])).toBe("");
});

test("run --all --pr builds each item on the squashed ones that it waits for", async () => {
  const items = ["a", "b", "c"];
  const { box, hub } = await team({
    files: {
      "todos/roadmap.md": `# Roadmap\n\n${items.map((slug) => `- [.] ${slug}\n`).join("")}`,
      "todos/dependencies.json": '{"c": ["a", "b"]}',
      ...Object.fromEntries(items.map((slug) => [`todos/${slug}/implementation-plan.md`, planOf([])])),
      ...Object.fromEntries(items.map((slug) => [`todos/${slug}/requirements.md`, "It works.\n"])),
    },
  });
  const round = async () => {
    for (const pull of hub.pulls) hub.check(pull.headRefOid(), "test", "SUCCESS");
    const { code, data } = await box.json("run", "--all", "--pr", "--merge", "--once");
    return { code, outcomes: data.items.map(({ outcome }) => outcome) };
  };

  expect(await round()).toEqual({ code: 0, outcomes: ["in_review", "in_review", "blocked"] });
  expect(await round()).toEqual({ code: 0, outcomes: ["merged", "merged", "in_review"] });
  expect(box.files("pawl/c")).toEqual(expect.arrayContaining(["a-step-1.txt", "b-step-1.txt"]));
  expect(await round()).toEqual({ code: 0, outcomes: ["done", "done", "merged"] });
  expect(box.read("todos/roadmap.md")).toContain("- [x] a\n- [x] b\n- [x] c");
  expect(box.git("diff", "--name-only", hub.git(["rev-parse", "main"]), "main")).toBe("todos/roadmap.md");
  expect(box.calls("coder")).toHaveLength(3);
});

test("a pull request has its coder's subject for a title, and --squash merges it with the task's message", async () => {
  const { box, hub, follow } = await team({
    config: { branch_prefix: "ada/", github: { merge_method: "merge" } },
    coders: { "step-1": `touch a; ${says({ commit_message: "Keep the fragment\n\nLinks lost their anchors." })}` },
  });
  await box.json("run", "feature.md", "--pr");
  const [pull] = hub.pulls;
  expect(pull).toMatchObject({ title: "Keep the fragment", headRefName: "ada/feature" });
  hub.check(pull.headRefOid(), "test", "SUCCESS");

  expect((await follow("--merge", "--squash")).data.merged).toBe(true);

  expect(pull.mergedWith).toMatchObject({ mergeMethod: "SQUASH", commitBody: "Links lost their anchors." });
});

test.each([
  [null, "fix: trim names"],
  ["Tidy the names", "Tidy the names"],
])("after an undo, a title that a person set to %j becomes %j", async (typed, wanted) => {
  const offers = (name, message) => `touch ${name}; ${says({ commit_message: message })}`;
  const { box, pull, follow } = await teamWithPull({
    plan: planOf([], [1]).replace("# Feature", ""),
    coders: { "step-1": offers("a", "fix: trim names"), "step-2": offers("b", "feat!: drop v1") },
  });
  expect(pull.title).toBe("feat!: drop v1");
  pull.title = typed ?? pull.title;

  await box.pawl("undo", "feature", "--step", "2");
  await follow();

  expect(pull.title).toBe(wanted);
});

test.each([
  ["a comment", (hub, pull, text) => hub.comment(pull, "ada", text)],
  [
    "a comment before a remark on a line",
    (hub, pull, text) => [hub.comment(pull, "ada", text), hub.thread(pull, "ada", "👍")],
  ],
  [
    "a thread before another thread and its review",
    (hub, pull, text) => {
      hub.thread(pull, "ada", text);
      hub.thread(pull, "ada", "👍");
      hub.review(pull, "ada", "COMMENTED", "Thanks");
    },
  ],
])("a maintainer's plea not to merge, in %s, holds until their next word", async (_, say) => {
  const { hub, pull, follow } = await teamWithPull({
    coders: { "comments-1": says({ summary: "[1] No change: agreed." }) },
  });
  hub.check(pull.headRefOid(), "test", "SUCCESS");
  say(hub, pull, "Do **not** merge yet, wait for the release.");

  await follow("--merge");
  hub.review(pull, "ada", "COMMENTED", "");
  expect(waitingFor(await follow("--merge"))).toBe("a review");

  hub.comment(pull, "ada", "LGTM");
  expect((await follow("--merge")).data.merged).toBe(true);
});

test("a pull request is not called merged because the task was merged here", async () => {
  const { box, follow } = await teamWithPull();
  await follow();

  const { data } = await box.json("merge", "feature");

  expect(data).toMatchObject({ merged: true, pull_request_status: { state: "open", waiting_for: null } });
  expect((await box.pawl("status", "feature")).stdout).toContain("last seen open");
});
