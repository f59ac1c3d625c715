import { describe, expect, test } from "vitest";
import { CODER, project as roadmap, states } from "../roadmap/support.js";
import { planOf, sandbox, until } from "../support/sandbox.js";
import { lacksTmux } from "../support/terminal.js";
import { heldUntil, release, resultOf, terminalFor } from "../views/scenario.js";

const WRITES = 'echo "$PAWL_STEP" > "$PAWL_STEP.txt"';
const PLAN = planOf({ lines: ["**Checkpoint:**", "- [ ] `test -f step-1.txt`"] });
const PLANNING = {
  planner: resultOf({ plan: PLAN }),
  critic: resultOf({ verdict: "approve", summary: "Nothing to cut." }),
};

function project(agent, plan = planOf([])) {
  const config = { checks: ["test ! -f broken"], limits: { attempts: 1 } };
  return sandbox({ files: { "feature.md": plan }, config, agent });
}

const FAILS_AT_FIRST = `if [ "$PAWL_ATTEMPT" = 1 ]; then touch broken; else rm broken; fi; ${WRITES}`;

describe.skipIf(lacksTmux)("decisions at the prompt", () => {
  test("a question is answered, and the plan is sent back, edited and approved", async () => {
    const box = project({ ...PLANNING, refiner: resultOf({ questions: ["Per user or per address?"] }) });
    const editor = box.script("edit", `echo "Editing. Add:"; read line; echo "$line" >> "$1"`);
    const terminal = terminalFor(box, { env: { EDITOR: editor } }).run('pawl do "limit the rate" --name limits');
    await terminal.sees("Refining · limits", "Per user or per address?", "Your answer");
    await until(() => terminal.received.includes("\x07"), "the bell");
    // These letters are keys as well, and the paste holds a line break.
    terminal.type("a quixotic 用户x").press("BSpace").paste(" limit\nand no more");
    await terminal.sees("a quixotic 用户 limit↵and no more");
    terminal.press("Enter");

    await terminal.sees(
      "## Step 1: Part 1",
      "$ test ! -f broken",
      "$ test -f step-1.txt",
      "Nothing to cut.",
      "a approve",
    );
    expect(box.prompt("planner")).toContain("a quixotic 用户 limit\nand no more");
    await terminal.press("r").sees("What should change");
    terminal.press("Enter").type("use a token bucket").press("Enter");
    await box.signal("prompt-planner--2");
    // Until it is drawn again, the screen still offers the first plan.
    await until(async () => (await box.json("status", "limits")).data.state === "approving");
    await terminal.sees("a approve");
    expect(box.prompt("planner", "", 2)).toContain("use a token bucket");

    await terminal.press("e").sees("Editing. Add:");
    await terminal
      .type("- [ ] `grep -q step-1 step-1.txt`")
      .press("Enter")
      .sees("$ grep -q step-1", "not approved yet");
    expect(box.calls("coder")).toEqual([]);
    expect(await terminal.press("a").exitCode()).toBe(0);
    expect((await box.pawl("log", "limits")).stdout).toContain("grep -q step-1 step-1.txt passed");
  });

  test("an editor that fails is reported, and the plan still waits", async () => {
    const box = project(PLANNING);
    const terminal = terminalFor(box, { env: { EDITOR: "false" } }).run('pawl do "limit the rate" --name limits');
    await terminal.sees("e edit");
    await terminal.press("e").sees("The editor (false) failed", "a approve");
    expect(await terminal.press("q").exitCode()).toBe(3);
    await terminal.sees("pawl approve limits");
  });

  test("with --plan-only nothing waits", async () => {
    const terminal = terminalFor(project(PLANNING)).run('pawl do "limit the rate" --name limits --plan-only');
    expect(await terminal.exitCode()).toBe(0);
    await terminal.sees("$ test -f step-1.txt", "pawl approve limits");
  });

  test("a red step can be retried with guidance, and cannot be approved", async () => {
    const box = project({ coder: FAILS_AT_FIRST });
    const terminal = terminalFor(box, { columns: 80, rows: 24 }).run("pawl run feature.md");
    const held = await terminal.sees("step-1 needs you", "`test ! -f broken` failed", "r retry");
    expect(held).not.toContain("approve");
    await terminal
      .paste("r\nq")
      .press("a", "r")
      .sees(/Any guidance > ▌/);
    expect(await terminal.type("remove the file").press("Enter").exitCode()).toBe(0);
    expect(box.prompt("coder", "step-1", 2)).toContain("remove the file");
  });

  test("each of several held steps is settled on its own, from either terminal", async () => {
    const box = project({ reviewer: resultOf({ verdict: "needs-human", summary: "Unsure." }) }, planOf([], []));
    const running = terminalFor(box).run("pawl run feature.md");
    const first = (await running.sees("1 of 2", "n next decision")).match(/(step-\d) needs you/)[1];
    const second = first === "step-1" ? "step-2" : "step-1";
    await running.press("n").sees(`${second} needs you`, "2 of 2");
    await running.press("a").sees("1/2 steps", `${first} needs you`);
    expect(box.landed("pawl/feature")).toEqual([second]);

    await running.press("r").type("half a tho").sees("half a tho");
    const watching = terminalFor(box).run("pawl watch feature");
    await watching.sees(`${first} needs you`);
    await watching.press("a").sees("Complete · feature");
    expect(await running.exitCode()).toBe(0);
  });

  test("the final review's doubt is approved, and gardening follows", async () => {
    const box = project({
      "final-reviewer": resultOf({ verdict: "needs-human", summary: "Is the cache safe?" }),
      gardener: `echo "# Guide" > GUIDE.md`,
    });
    const terminal = terminalFor(box).run("pawl run feature.md");
    await terminal.sees("Final review · feature", "Is the cache safe?", "a approve  r retry  x abandon");
    expect(await terminal.press("a").exitCode()).toBe(0);
    await terminal.sees("Approved by a person", "The gardener's commit landed");
  });

  test("`run --all` shows the item that needs a person, and goes on once it is settled", async () => {
    const box = roadmap(["[.] free", "[.] stuck", "[.] behind (after: stuck)"], {
      config: { limits: { attempts: 1 } },
      agent: { coder: `${CODER}; [ "$PAWL_TASK" != stuck ] || { ${FAILS_AT_FIRST}; }` },
    });
    const terminal = terminalFor(box).run("pawl run --all");
    await terminal.sees(/✓ +free 1\/1/, "! [stuck 0/1]", "step-1 needs you");
    expect(await terminal.press("r", "Enter").exitCode()).toBe(0);
    expect(await states(box)).toEqual({ free: "done", stuck: "done", behind: "done" });
  });

  test("abandoning takes a confirmation", async () => {
    const box = project({ coder: `touch draft.txt; echo drafting; ${heldUntil("never")}` });
    const terminal = terminalFor(box).run("pawl run feature.md");
    await terminal.sees("drafting", "x abandon");
    await terminal.press("x").sees("Abandon feature?", "y abandon it");
    await terminal.press("n").sees("x abandon");
    expect((await box.json("status", "feature")).data.state).toBe("executing");
    expect(await terminal.press("x", "y").exitCode()).toBe(1);
    await terminal.sees("feature was abandoned");
    expect(box.refs("refs/pawl").some((ref) => box.files(ref).includes("draft.txt"))).toBe(true);
  });

  test("a warning at the start stays in view until a key is pressed", async () => {
    const agent = { coder: heldUntil("never") };
    const box = sandbox({ files: { "feature.md": PLAN }, config: { checks: [] }, agent });
    const terminal = terminalFor(box).run("pawl run feature.md");
    await terminal.sees("Executing", "no checks were found");
    expect(await terminal.press("i").sees("enter send")).not.toContain("no checks were found");
    expect(await terminal.press("C-c").exitCode()).toBe(130);
  });

  test("a landed step is undone, once that is confirmed", async () => {
    const box = project({}, planOf([], [1]));
    await box.pawl("run", "feature.md");
    const terminal = terminalFor(box).run("pawl watch feature");
    await terminal.sees("s steps");
    await terminal.press("s", "G").sees("u undo");
    await terminal.press("u").sees("Undo step-2?");
    await terminal.press("y").sees("Undid step-2");
    expect(box.landed("pawl/feature")).toEqual(["step-1"]);
  });

  test("undoing a step lands the later ones again", async () => {
    const box = project({}, planOf([], []));
    await box.pawl("run", "feature.md", "--jobs", "1");
    const terminal = terminalFor(box).run("pawl watch feature");
    await terminal.sees("s steps");
    await terminal.press("s", "g").sees("u undo");
    await terminal.press("u").sees("Undo step-1?");
    await terminal.press("y").sees("Undid step-1");
    expect(box.landed("pawl/feature")).toEqual(["step-2"]);
  });

  test("an instruction reaches the next agent", async () => {
    const box = project({ coder: `echo drafting; ${heldUntil("go")}; ${WRITES}` });
    const terminal = terminalFor(box).run("pawl run feature.md");
    await terminal.sees("drafting");
    await terminal.type("ikeep the API quiet\r").sees("will be told");
    release(box, "go");
    expect(await terminal.exitCode()).toBe(0);
    expect(box.prompt("reviewer", "step-1")).toContain("keep the API quiet");
  });
});
