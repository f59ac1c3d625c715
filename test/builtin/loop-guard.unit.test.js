import { createLoopGuard } from "pawl";
import { describe, expect, test } from "vitest";
import { createLoopPolicy } from "../../src/agents/loop-guard.ts";

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index)).flat();
const bash = (command, output = "", error = false) => ({ tool: "bash", input: { command }, output, error });
const read = (path) => ({ tool: "read", input: { path }, output: `text of ${path}` });
const edit = (path, text) => ({ tool: "edit", input: { path, text }, output: "Edited", edits: true });

/** The number of the first call that is flagged, or 0. */
function flaggedAt(calls) {
  const guard = createLoopGuard();
  return calls.findIndex((call) => guard.observe(call).stuck) + 1;
}

describe("the loop guard", () => {
  test.each([
    ["one call repeated", times(9, () => read("a.js")), 4],
    ["one failure repeated", times(9, () => bash("make", "no rule", true)), 4],
    ["two calls in turn", times(9, () => [read("a.js"), read("b.js")]), 7],
    ["a long cycle", times(5, () => times(25, (index) => read(`${index}.js`))), 94],
    ["an edit that keeps being refused", times(9, () => ({ ...edit("a.js", "x"), error: true })), 4],
    ["an edit made and undone", times(9, () => [edit("a.js", "x"), edit("a.js", "y")]), 10],
    ["edits that never change a failure", times(9, (n) => [edit("a.js", n), bash("make", "red", true)]), 10],
    ["a wait that never ends", times(99, () => bash("sleep 5; cat status", "no")), 60],
    ["reordered arguments", times(4, (n) => ({ tool: "grep", input: n % 2 ? { a: 1, b: 2 } : { b: 2, a: 1 } })), 4],
  ])("catches %s", (_, calls, at) => {
    expect(flaggedAt(calls)).toBe(at);
  });

  test.each([
    ["reading many files", times(99, (n) => read(`${n}.js`))],
    ["a batch of edits", times(30, (n) => edit(`${n}.js`, "same"))],
    ["a batch of edits, checked each time", times(30, (n) => [edit(`${n}.js`, "same"), bash("make", "red", true)])],
    [
      "a batch of edits by shell",
      times(30, (n) => [{ ...bash(`sed -i s/a/b/ src/${n}.js`), edits: true }, bash("make", "ok")]),
    ],
    ["edits that change the failure", times(30, (n) => [edit("a.js", n), bash("make", `${30 - n} left`, true)])],
    ["polling a log that grows", times(99, (n) => bash("tail build.log", `${n}%`))],
    ["polling with a pause", times(30, () => bash("sleep 10 && curl localhost", "refused", true))],
    ["pausing, then looking", times(30, () => [bash("sleep 10"), bash("ls dist")])],
    ["polling a status", times(30, () => bash("ci status", "in_progress"))],
    ["a habit amid new work", times(9, (n) => [bash("git status"), ...times(6, (m) => read(`${n}-${m}.js`))])],
  ])("lets %s be", (_, calls) => {
    expect(flaggedAt(calls)).toBe(0);
  });

  test("says why, and only when it is stuck", () => {
    const guard = createLoopGuard();
    const verdicts = times(4, () => guard.observe(bash("make", "no rule", true)));
    expect(verdicts[2]).toEqual({ stuck: false, reason: null });
    expect(verdicts[3].reason).toBe("the same bash call failed the same way 4 times, with no edit in between");
  });

  test("the policy nudges once, and then stops", () => {
    const advise = createLoopPolicy();
    const actions = times(8, () => advise(read("a.js"))?.action ?? "-");
    expect(actions.join(" ")).toBe("- - - nudge - - - stop");
  });
});
