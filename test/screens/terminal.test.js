import stringWidth from "string-width";
import { describe, expect, test } from "vitest";
import { isAlive, planOf, sandbox, until } from "../support/sandbox.js";
import { lacksTmux } from "../support/terminal.js";
import { CLOSING_ROLES, heldUntil, release, resultOf, terminalFor } from "../views/scenario.js";

const WRITES = 'echo "$PAWL_STEP" > "$PAWL_STEP.txt"';
const STANDS_STILL = `echo $$ > "$OUT/pid"; echo "working on $PAWL_STEP"; ${heldUntil("go")}; ${WRITES}`;

function project(agent, { plan = planOf([], [1]), config, files } = {}) {
  return sandbox({
    files: { "feature.md": plan, ...files },
    config: { checks: ["echo all is well"], ...config },
    agent,
    tools: ["stty"],
  });
}

async function expectRestored(terminal, box) {
  await until(() => terminal.fact("alternate_on") === "0");
  expect(terminal.fact("cursor_flag")).toBe("1");
  expect(terminal.fact("wrap_flag")).toBe("1");
  // The shell sets its own modes at its prompt, so they are read before it gets there.
  expect(box.read("modes", box.out)).toMatch(/ icanon .* echo /s);
}

const KEEPING_MODES = (command) => `sh -c '${command}; code=$?; stty -a > "$OUT/modes"; exit $code'`;

/** Every row that a box is on must reach the right margin, whatever it holds. */
function expectWhole(screen, columns, rows) {
  const lines = screen.split("\n");
  expect(lines).toHaveLength(rows);
  expect(lines.at(-1)).toContain("q quit");
  const boxed = lines.filter((line) => /^[╭│╰┏┃┗]/.test(line));
  expect(boxed.filter((line) => /^[╰┗]/.test(line) && /[^╰─╯┗━┛]/.test(line))).toEqual([]);
  expect(boxed.length).toBeGreaterThan(rows - 7);
  expect(boxed.filter((line) => stringWidth(line) !== columns || !/[╮│╯┓┃┛]$/.test(line))).toEqual([]);
}

describe.skipIf(lacksTmux)("the terminal UI", () => {
  test("follows the phases, ends by itself, and leaves the verdict beside the gardener's results", async () => {
    const usage = { input_tokens: 12_000, output_tokens: 400, cost_usd: 0.25 };
    const box = project({
      coder: `[ "$PAWL_STEP" = step-1 ] || { ${STANDS_STILL}; }; ${WRITES}\n${resultOf({ usage })}`,
      "final-reviewer": `${heldUntil("review")}\n${CLOSING_ROLES["final-reviewer"]}`,
      gardener: `echo "pruning"; ${heldUntil("garden")}\n${CLOSING_ROLES.gardener}`,
    });
    const terminal = terminalFor(box, { columns: 200, rows: 50 }).run(KEEPING_MODES("pawl run feature.md"));
    await terminal.sees(
      /Executing · feature .* \d:\d\d · 12\.4K tokens · \$0\.25/,
      /█+░+ {2}1\/2 steps/,
      /step-1 +Part 1 +checked +stand-in +attempt 1/,
      /› ▸ step-2 +Part 2 +building +stand-in +attempt 1/,
      "working on step-2",
    );
    await terminal.press("Up", "Right").sees("step-1  Activity [Checks]", "✓ echo all is well passed", "On tree");
    const diff = await terminal.press("Right").sees("[Diff]", "+step-1");
    expect(diff).not.toContain("feature.md");

    release(box, "go");
    await terminal.sees("Final review · feature", "reading the whole change");
    release(box, "review");
    await terminal.sees("Gardening · feature", /Final review .*\[Gardening\]/, "It meets the goal.", "pruning");
    release(box, "garden");
    expect(await terminal.exitCode()).toBe(0);
    await terminal.sees(
      /It meets the goal\. .*│ Wrote the guide\./,
      "Mind the cache.",
      "GUIDE.md",
      "pawl merge feature",
    );
    await expectRestored(terminal, box);
  });

  test("a run that is over at once still leaves both, and `watch` shows them until it is quit", async () => {
    const box = project(CLOSING_ROLES, { plan: planOf([]) });
    const terminal = terminalFor(box, { columns: 80, rows: 24 }).run("pawl run feature.md");
    expect(await terminal.exitCode()).toBe(0);
    expect(terminal.screen("-S", "-")).toMatch(/─ Final review ─.*Mind the cache.*─ Gardening ─.*Wrote the guide/s);

    await terminal
      .run("pawl watch feature")
      .sees("Complete · feature", "Mind the cache.", "Wrote the guide.", "q quit");
    await terminal.press("Right").sees("+# Guide");
    await terminal.press("s").sees(/step-1 +Part 1 +checked/);
    expect(await terminal.press("q").exitCode()).toBe(0);
  });

  test.each([
    ["q", (terminal) => terminal.press("q")],
    ["Ctrl-C", (terminal) => terminal.press("C-c")],
    ["SIGTERM", (_, pid) => process.kill(pid, "SIGTERM")],
  ])("%s ends the agents and gives the terminal back", async (_, stop) => {
    const box = project({ coder: `echo $PPID > "$OUT/runner"; ${STANDS_STILL}` });
    const terminal = terminalFor(box).run(KEEPING_MODES("pawl run feature.md"));
    await terminal.sees("working on step-1");
    stop(terminal, Number(await box.signal("runner")));
    expect(await terminal.exitCode()).toBe(130);
    await terminal.sees("Interrupted.", "pawl run feature");
    await expectRestored(terminal, box);
    expect(isAlive(await box.signal("pid"))).toBe(false);
  });

  test("closing the window ends the run and its agents", async () => {
    const box = project({ coder: `echo $PPID > "$OUT/runner"; ${STANDS_STILL}` });
    const terminal = terminalFor(box).run("pawl run feature.md");
    await terminal.sees("working on step-1");
    terminal.close();
    const pids = [await box.signal("runner"), await box.signal("pid")];
    await until(() => !pids.some(isAlive));
    release(box, "go");
    expect((await box.pawl("run", "feature")).code).toBe(0);
  });

  test("an error is printed on a terminal that has been given back", async () => {
    const box = project({}, { config: { setup: ["echo no such package; false"] } });
    const terminal = terminalFor(box).run(KEEPING_MODES("pawl run feature.md"));
    expect(await terminal.exitCode()).toBe(1);
    await terminal.sees("no such package");
    await expectRestored(terminal, box);
  });

  test("Ctrl-Z gives the terminal back until `fg`", async () => {
    const terminal = terminalFor(project({ coder: STANDS_STILL })).run("pawl run feature.md");
    await terminal.sees("working on step-1");
    await terminal.press("C-z").sees("Stopped");
    await terminal.run("fg").sees("Executing · feature", "q quit");
    expect(await terminal.press("q").exitCode()).toBe(130);
  });

  test.each([
    "pawl run feature.md --plain",
    "pawl run feature.md --json",
    "CI=true pawl run feature.md",
    "TERM=dumb pawl run feature.md",
    "pawl run feature.md | cat",
    "pawl run feature.md & wait $!",
  ])("`%s` prints lines", async (command) => {
    const terminal = terminalFor(project({}, { plan: planOf([]) })).run(command);
    expect(await terminal.exitCode()).toBe(0);
    await until(() => terminal.received.includes("landed as"), "a line of progress");
    expect(terminal.received).not.toContain("\x1b[?1049h");
  });

  test("500 steps with wide characters fit at every size, and each can be reached", async () => {
    const steps = Array.from({ length: 500 }, (_, index) => ({ title: `限流 🚦 ${index + 1} ${"中间件".repeat(30)}` }));
    const box = project({ coder: STANDS_STILL }, { plan: planOf(...steps), config: { jobs: 1 } });
    const terminal = terminalFor(box, { columns: 200, rows: 50 }).run("pawl run feature.md");
    expectWhole(await terminal.sees("0/500 steps", /Steps .*\[Activity\]/, "working on step-1"), 200, 50);

    terminal.resize(80, 24);
    expectWhole(await terminal.sees(/^╭─ step-1 \[Activity\]/m, "q quit"), 80, 24);
    expectWhole(await terminal.press("End").sees("› · step-500", "Build part 500"), 80, 24);
    await terminal.type("kkk").sees("› · step-497");
    expect(await terminal.press("z").sees("z unzoom")).not.toContain("Activity");
    await terminal.press("z", "p").sees("# Feature", /1–\d+ of 3\d{3}/);
    await terminal.press("Down", "Down").sees(/ 3–\d+ of/);

    terminal.resize(20, 5);
    await terminal.sees("The window is too");
    terminal.resize(200, 50);
    expectWhole(await terminal.press("Escape").sees(/Steps .*\[Activity\]/, "› · step-497"), 200, 50);
    expect(await terminal.press("q").exitCode()).toBe(130);
  });

  test("a flood of output clears nothing, and scrolling back holds its place", async () => {
    const flood = `i=0; until [ -f "$OUT/go" ]; do i=$((i+1)); seq -f "burst $i line %g" 2000; sleep 0.02; done`;
    const box = project({ coder: `${flood}; ${WRITES}` });
    const terminal = terminalFor(box, { columns: 200, rows: 50 }).run("pawl run feature.md");
    const total = (screen) => Number(screen.match(/–\d+ of (\d+)/)?.[1] ?? 0);
    await until(() => total(terminal.screen()) > 200);
    const top = await terminal.press("Tab", "Home").sees(/ 1–\d+ of/, "coder (stand-in)");
    await until(() => total(terminal.screen()) > total(top));
    expect(terminal.screen()).toContain("coder (stand-in)");
    for (const clearing of ["\x1b[2J", "\x1b[3J", "\x1b[2K", "\x1bc"])
      expect(terminal.received).not.toContain(clearing);
    expect(await terminal.press("q").exitCode()).toBe(130);
  });

  test("NO_COLOR leaves no style, and the selection and the focus still show", async () => {
    const box = project({ coder: STANDS_STILL });
    const [plain, coloured] = [terminalFor(box, { env: { NO_COLOR: "1" } }), terminalFor(box)];
    await plain.run("pawl run feature.md").sees("› ▸ step-1", "┏━ Steps", "[Activity]");
    await coloured.run("pawl watch").sees("› ▸ step-1");
    expect(coloured.screen("-e")).toContain("\x1b[36m");
    expect(plain.screen("-e")).not.toContain("\x1b[");
    expect(await plain.press("q").exitCode()).toBe(130);
  });

  test("what a plan, an agent or a diff says is inert, and secrets are hidden in another terminal too", async () => {
    const escapes = "\x1b]0;owned\x07\x1b[2J\x07";
    const box = project(
      { coder: `printf 'said\\033]0;owned\\007\\033[2J\\007 it\\n' > out.txt; cat out.txt; cat .env > leak.txt` },
      { plan: planOf({ title: `Title${escapes} ends` }), files: { ".gitignore": ".env\n" } },
    );
    box.write({ ".env": "SERVICE_TOKEN=made-up-hunter2\n" });
    expect((await box.pawl("run", "feature.md")).code).toBe(3);
    await box.pawl("approve", "feature");
    expect((await box.pawl("run", "feature.md")).code).toBe(0);
    const terminal = terminalFor(box).run("pawl watch feature");
    await terminal.sees("q quit");
    await terminal.press("s").sees("Title ends", "said it");
    await terminal.press("Right", "Right").sees("+SERVICE_TOKEN=[redacted]", "+said it");
    await terminal.press("p").sees("## Step 1: Title ends");
    for (const text of ["owned", "\x07", "\x1b[2J", "hunter2"]) expect(terminal.received).not.toContain(text);
  });

  test("`watch` waits for a first task, and moves between several", async () => {
    const box = project({ coder: STANDS_STILL }, { files: { "other.md": planOf({ title: "Other work" }) } });
    const terminal = terminalFor(box).run("pawl watch");
    await terminal.sees("No task has been run here yet");
    const first = box.start(["run", "feature.md"]);
    await terminal.sees("Executing · feature");
    box.start(["run", "other.md"]);
    await terminal.sees("[feature 0/2]", "other 0/1", "2 tasks");
    await terminal.press("t").sees("[other 0/1]", "Other work");
    first.child.kill("SIGTERM");
    await terminal.press("t").sees("Nothing is running this task. To carry on: pawl run feature", "stopped");
    expect(await terminal.press("q").exitCode()).toBe(0);
  });
});
