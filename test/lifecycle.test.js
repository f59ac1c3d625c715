import { join } from "node:path";
import { expect, test } from "vitest";
import { planOf, sandbox, until } from "./support/sandbox.js";

const GOAL = "add rate limiting to the API";
const PLAN = planOf({ lines: ["**Checkpoint:**", "- [ ] `test -e step-1.txt` succeeds"] }, [1]);
const says = (result) => `result '${JSON.stringify(result)}'`;
const roles = (box) => box.calls().map(({ role }) => role);
const planning = (agent = {}, config = {}) =>
  sandbox({ config: { checks: ["true"], ...config }, agent: { planner: says({ plan: PLAN }), ...agent } });
const running = (agent = {}, config = {}, plan = planOf([])) =>
  sandbox({ files: { "feature.md": plan }, config: { checks: ["true"], ...config }, agent });

test("one sentence goes through questions, planning and approval to merged work", async () => {
  const box = planning({
    refiner: says({ questions: ["Per key?", "How many?", "Which routes?", "A fourth?"] }),
    explorer: says({ summary: "Routes are in api.js" }),
    researcher: says({ summary: "A token bucket fits" }),
  });

  const asked = await box.json("do", GOAL, "--merge");
  expect(asked).toMatchObject({ code: 3, data: { name: "add-rate-limiting-api", state: "refining" } });
  expect(asked.data.decisions[0].detail).toBe("- Per key?\n- How many?\n- Which routes?");

  await box.pawl("answer", "add-rate-limiting-api", "100 a minute for each key");
  const planned = await box.pawl("do", GOAL, "--merge");
  expect({ code: planned.code, stdout: planned.stdout }).toEqual({
    code: 3,
    stdout: expect.stringMatching(/\$ true[\s\S]*\$ test -e step-1.txt[\s\S]*pawl approve/),
  });
  for (const text of [GOAL, "100 a minute for each key", "Routes are in api.js", "A token bucket fits"])
    expect(box.prompt("planner")).toContain(text);

  await box.pawl("approve", "add-rate-limiting-api");
  expect((await box.json("do", GOAL, "--merge")).data.merged).toBe(true);
  expect(roles(box).join(" ")).toBe(
    "refiner explorer researcher planner critic coder reviewer coder reviewer final-reviewer gardener",
  );
  expect(box.prompt("final-reviewer")).toContain(GOAL);
  expect(box.landed("main")).toEqual(["step-1", "step-2"]);
  expect(box.git("status", "--porcelain")).toBe("");
  const { events } = (await box.json("log", "add-rate-limiting-api")).data;
  expect([...new Set(events.map(({ state }) => state))]).toEqual([
    "refining",
    "planning",
    "approving",
    "executing",
    "finalReviewing",
    "gardening",
    "finalizing",
    "complete",
  ]);
});

test("--yes skips the questions and the approval, and an image reaches the planner", async () => {
  const box = planning({
    refiner: says({ questions: ["Per key?"] }),
    planner: `echo "$PAWL_IMAGES" > "$OUT/images"; ${says({ plan: PLAN })}`,
  });
  box.write({ "mock-up.png": "png" }, box.out);

  expect(await box.json("do", GOAL, "--yes", "--image", join(box.out, "mock-up.png"))).toMatchObject({
    code: 0,
    data: { state: "complete" },
  });
  expect(await box.signal("images")).toBe(join(box.out, "mock-up.png"));
});

test("--plan-only stops at an ordinary file, which a person sends back with words and then edits", async () => {
  const box = planning();
  const { code, data } = await box.json("do", ...GOAL.split(" "), "--name", "limits", "--plan-only", "--yes");
  expect(code).toBe(0);
  expect(data.state).toBe("approving");
  expect(box.read(data.plan, "/")).toEqual(PLAN);
  expect(box.calls("coder")).toEqual([]);

  await box.pawl("retry", "limits", "One step is enough");
  expect((await box.pawl("run", "limits")).code).toBe(3);
  expect(box.prompt("planner", "", 2)).toMatch(/One step is enough[\s\S]*## Step 2/);

  const editor = box.script("editor", `printf '## Step 1: By hand\\n- [ ] Do it\\n' > "$2"`);
  expect((await box.start(["approve", "limits", "--edit"], { env: { EDITOR: `${editor} --wait` } }).done).code).toBe(0);
  expect((await box.json("run", data.plan)).data).toMatchObject({
    name: "limits",
    state: "complete",
    steps: [{ title: "By hand" }],
  });
});

test("a plan that is broken by hand after its approval goes back to the person, even with --yes", async () => {
  const box = planning();
  const { data } = await box.json("do", GOAL, "--name", "limits");
  await box.pawl("approve", "limits");
  box.write({ [data.plan]: planOf([9]) }, "/");

  const run = await box.json("run", "limits", "--yes");
  expect(await box.pawl("approve", "limits")).toMatchObject({ code: 1, stderr: expect.stringContaining("step-9") });

  expect(run).toMatchObject({
    code: 3,
    data: { state: "approving", decisions: [{ detail: expect.stringContaining("step-9") }] },
  });
});

test("the validator's findings and the critic's go back to the planner", async () => {
  const box = planning({
    planner: `if [ "$PAWL_ATTEMPT" = 1 ]; then ${says({ plan: planOf([2], [1]) })}; else ${says({ plan: PLAN })}; fi`,
    critic: `if [ "$PAWL_ATTEMPT" = 1 ]; then ${says({ verdict: "revise", findings: ["Drop the plugin system"] })}; else ${says({ verdict: "approve" })}; fi`,
  });

  expect((await box.pawl("do", GOAL, "--yes")).code).toBe(0);

  expect(box.prompt("planner", "", 2)).toContain("step-1 -> step-2 -> step-1");
  expect(box.prompt("planner", "", 3)).toContain("Drop the plugin system");
});

test.each([
  [
    "a planner that never gives a valid plan",
    { planner: says({ plan: "# Musings\n" }) },
    /no valid plan in 4 attempts/,
    "# Musings\n",
  ],
  ["a critic that is never content", { critic: says({ verdict: "revise" }) }, /still objects/, PLAN],
  ["a critic without a verdict", { critic: "true" }, /no verdict/, PLAN],
])("%s ends with a person, even with --yes, and the draft is kept", async (_, agent, message, draft) => {
  const box = planning(agent);

  const { code, data } = await box.json("do", GOAL, "--yes");

  expect(code).toBe(3);
  expect(data.decisions[0].message).toMatch(message);
  expect(box.read(data.plan, "/")).toEqual(draft);
  expect(box.calls("coder")).toEqual([]);
  expect(box.calls("planner").length).toBeLessThanOrEqual(4);
});

test("an empty goal, a bad name, a name in use and a missing image are refused before anything is spent", async () => {
  const box = planning({}, { roles: { refiner: [], explorer: [], researcher: [], critic: [] } });
  await box.pawl("do", GOAL, "--name", "limits");
  expect(roles(box)).toEqual(["planner"]);

  for (const [args, message] of [
    [[" "], "goal is empty"],
    [["Another goal", "--name", "limits"], "already in use"],
    [[GOAL, "--name", "../x"], "cannot be a task's name"],
    [[GOAL, "--image", "none.png"], "no image"],
  ]) {
    expect(await box.pawl("do", ...args)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  }
  expect(roles(box)).toEqual(["planner"]);
});

test("a final review that asks for changes adds a step, a bounded number of times, and then a person decides", async () => {
  const box = running(
    {
      "final-reviewer": says({ verdict: "revise", findings: ["Wire it in"] }),
      gardener: `echo docs > README.md; ${says({ summary: "Added a README" })}`,
    },
    { limits: { revisions: 2 } },
  );

  const held = await box.json("run", "feature.md");
  expect(held).toMatchObject({ code: 3, data: { state: "finalReviewing", gardener: null } });
  expect(box.landed("pawl/feature")).toEqual(["step-1", "review-1", "review-2"]);
  expect(box.prompt("coder", "review-1")).toContain("Wire it in");

  await box.pawl("approve", "feature");
  const run = await box.pawl("run", "feature");
  expect({ code: run.code, stdout: run.stdout }).toEqual({
    code: 0,
    stdout: expect.stringMatching(/Overridden +the final review.*Gardener +landed: Added a README/s),
  });
});

test("after needs-human, retry adds a step with the person's words", async () => {
  const box = running({
    "final-reviewer": `if [ "$PAWL_ATTEMPT" = 1 ]; then ${says({ verdict: "needs-human", summary: "Is 100 right?" })}; else ${says({ verdict: "approve" })}; fi`,
  });
  expect((await box.pawl("run", "feature.md")).stdout).toMatch(
    /Is 100 right\?[\s\S]*pawl approve feature\n.*pawl retry feature[\s\S]*pawl abandon feature/,
  );

  await box.pawl("retry", "feature", "Make it 50");

  expect((await box.pawl("run", "feature")).code).toBe(0);
  expect(box.prompt("coder", "review-1")).toContain("Make it 50");
});

test.each([
  ["fails", "echo half > README.md; exit 1", "failed"],
  ["breaks the checks", "echo bad > README.md", "dropped"],
])("a gardener that %s blocks nothing, and lands nothing", async (_, gardener, outcome) => {
  const box = running({ gardener }, { final_checks: ["test ! -e README.md"] });

  expect((await box.json("run", "feature.md", "--merge")).data).toMatchObject({ merged: true, gardener: { outcome } });
  expect(box.read("README.md")).toBeNull();
});

test("the slow checks run on the exact final tree, and a failure there is repaired first", async () => {
  const box = running(
    { gardener: "echo docs > README.md" },
    { final_checks: ['test -e repair-1.txt && git rev-parse "HEAD^{tree}" >> "$OUT/passed"'] },
  );

  await box.pawl("run", "feature.md", "--merge");

  expect(box.landed("main")).toEqual(["step-1", "repair-1"]);
  expect(await box.signal("passed")).toContain(box.git("rev-parse", "main^{tree}"));
});

test("--pr pushes the branch, and the pull request holds the plan, the evidence and the cost", async () => {
  const box = running({ coder: `touch a; ${says({ usage: { input_tokens: 1, output_tokens: 1, cost_usd: 1.25 } })}` });
  box.git("init", "--quiet", "--bare", join(box.top, "origin.git"));
  box.git("remote", "add", "origin", join(box.top, "origin.git"));
  expect(await box.pawl("run", "feature.md", "--pr")).toMatchObject({
    code: 3,
    stdout: expect.stringContaining("`gh` was not found"),
  });

  box.script("gh", 'echo "$@" > "$OUT/gh"; cat > "$OUT/body"; echo https://example.com/pull/7');
  expect((await box.json("merge", "feature", "--pr")).data).toMatchObject({
    state: "complete",
    merged: false,
    pull_request: "https://example.com/pull/7",
  });

  expect(await box.signal("gh")).toContain("pr create --base main --head pawl/feature");
  expect(await box.signal("body")).toMatch(/passed: `true`[\s\S]*\$1\.25[\s\S]*## Step 1: Part 1/);
  expect(box.git("rev-parse", "origin/pawl/feature")).toEqual(box.git("rev-parse", "pawl/feature"));
  expect(box.landed("main")).toEqual([]);

  const listed = [9, 7].map((number) => ({
    url: `https://example.com/pull/${number}`,
    isCrossRepository: number === 9,
  }));
  box.script("gh", `[ "$2" = create ] && { echo "There is one" >&2; exit 1; }; echo '${JSON.stringify(listed)}'`);
  expect(await box.json("merge", "feature", "--pr")).toMatchObject({
    code: 0,
    data: { pull_request: "https://example.com/pull/7" },
  });
});

test("from another terminal, a decision is settled and an instruction given while the run goes on", async () => {
  const coder = `case "$PAWL_STEP$PAWL_ATTEMPT" in step-11) ${says({ questions: ["Tabs?"] })};; step-21) until [ -e "$OUT/prompt-coder-step-1-2" ]; do sleep 0.05; done;; esac; touch "$PAWL_STEP.txt"`;
  const box = running(
    { coder },
    { notify: 'echo "$PAWL_EVENT $PAWL_TASK $PAWL_STEP $PAWL_MESSAGE" >> "$OUT/notified"' },
    planOf([], []),
  );
  const run = box.start(["run", "feature.md"]);
  await until(() => box.read("notified", box.out));
  const following = box.start(["log", "feature", "--follow", "--step", "step-1"]);

  await box.pawl("tell", "feature", "Add no dependencies");
  expect((await box.pawl("answer", "feature", "Spaces")).stdout).toContain("The run carries on");

  expect((await run.done).code).toBe(0);
  expect(box.prompt("coder", "step-1", 2)).toContain("Add no dependencies");
  expect(box.prompt("reviewer", "step-2")).toContain("Add no dependencies");
  expect(box.read("notified", box.out)).toBe(
    "decision feature step-1 the coder asks: Tabs?\ncomplete feature  complete\n",
  );
  const { stdout } = await following.done;
  expect(stdout).toMatch(/answered: Spaces[\s\S]*true passed[\s\S]*approve[\s\S]*landed/);
  expect(stdout).not.toContain("step-2");
});

test.each(["committed", "uncommitted"])(
  "restore takes the state, the branch and the ticks of a plan that is %s back together",
  async (kind) => {
    const box = sandbox({
      config: { checks: ["true"] },
      agent: { coder: `echo first > "$PAWL_STEP.txt"; ${says({ usage: { cost_usd: 1 } })}` },
    });
    box[kind === "committed" ? "commit" : "write"]({ "feature.md": planOf([], [1], [2]) });
    await box.pawl("run", "feature.md");
    const later = box.git("rev-parse", "pawl/feature");
    const { checkpoints } = (await box.json("checkpoints", "feature")).data;
    expect(checkpoints.map(({ label }) => label)).toEqual([
      "the start",
      "landed step-1",
      "landed step-2",
      "landed step-3",
    ]);
    expect((await box.pawl("restore", "feature", "99")).code).toBe(2);

    const { data } = await box.json("restore", "feature", checkpoints[1].commit.slice(0, 8));

    expect(data).toMatchObject({
      state: "executing",
      usage: { cost_usd: 3 },
      steps: [{ status: "completed" }, { status: "pending" }, { status: "pending" }],
    });
    expect(box.git("rev-parse", "pawl/feature")).toEqual(checkpoints[1].commit);
    expect(box.git("rev-parse", data.refs[0])).toEqual(later);
    box.agent({ coder: 'echo second > "$PAWL_STEP.txt"' });
    await box.pawl("run", "feature.md", "--merge");
    expect([1, 2, 3].map((number) => box.read(`step-${number}.txt`))).toEqual(["first\n", "second\n", "second\n"]);
    expect(box.landed("main")).toHaveLength(3);
    expect(box.read("feature.md")).not.toContain("[ ]");
  },
);
