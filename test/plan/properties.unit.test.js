import fc from "fast-check";
import { expect, test } from "vitest";
import { decode } from "../../src/plan/encoding.ts";
import { criticalPath } from "../../src/plan/graph.ts";
import { isSafeAnchor } from "../../src/plan/name.ts";
import { examine, fingerprint, readPlan, tickSteps } from "../../src/plan/read.ts";
import { validatePlan } from "../../src/plan/validate.ts";
import { backlogTask, SAMPLES, unmarked } from "./samples.js";

const SEEDED = {
  seed: Number(process.env.PAWL_FUZZ_SEED ?? 20260105),
  numRuns: Number(process.env.PAWL_FUZZ_RUNS ?? 600),
};
const PIECES = [
  ...[
    "\n",
    "\r\n",
    " ",
    "\t",
    "\u00a0",
    "`",
    "**",
    "#",
    "[",
    "]",
    "{",
    "}",
    '"',
    ",",
    "✅",
    "<!--",
    "-->",
    "{#a}",
    "1.",
  ],
  ...["\n```\n", "\n~~~\n", "\n---\n", "\n- [ ] ", "\n  - [~] ", "\n- []", "\n## Step 3: ", "\n### Step 1.3 ", "\n## "],
  ...["\n**Depends on:** #step-1\n", "\n**Verify:** `make`\n", "\n**Tests:**\n", "\n## Step 1 Summary\n", "Manual: "],
  ...[
    "\n## R1: ",
    "\n## 阶段二：",
    "\n## Phase 2 (Future): ",
    "\n### 2. ",
    "\n<task>",
    "</task>",
    "\n  - id: ",
    ": ",
    "&a",
    "|",
  ],
];
const edit = fc.record({ at: fc.nat(), cut: fc.constantFrom(0, 0, 1, 5, 40), piece: fc.constantFrom("", ...PIECES) });
const mutated = fc
  .tuple(fc.constantFrom(...Object.values(SAMPLES), { text: backlogTask(1) }), fc.array(edit, { maxLength: 6 }))
  .map(([sample, edits]) =>
    edits.reduce((text, { at, cut, piece }) => {
      const start = at % (text.length + 1);
      return text.slice(0, start) + piece + text.slice(start + cut);
    }, sample.text),
  );
const isBroken = ({ issues }) => issues.some(({ severity }) => severity === "error");

test("a mutated plan is either runnable or says what is wrong", () => {
  const holds = (text) => {
    const examined = examine(text);
    for (const { line } of validatePlan(examined, "strict").issues) expect(line).toBeGreaterThan(0);
    if (isBroken(examined.plan)) return;
    const anchors = examined.plan.steps.map(({ anchor }) => anchor);
    expect(anchors).not.toEqual([]);
    expect([...new Set(anchors.filter(isSafeAnchor))]).toEqual(anchors);
    expect(anchors).toEqual(expect.arrayContaining(examined.plan.steps.flatMap(({ dependsOn }) => dependsOn)));
  };
  fc.assert(fc.property(mutated, holds), SEEDED);
});

test("write-back changes only the marks, and only of the steps that it is given", () => {
  const holds = (text, choice) => {
    const plan = readPlan(text);
    if (isBroken(plan)) return;
    const chosen = plan.steps.filter((_, index) => choice & (1 << index));
    const written = tickSteps(text, chosen);
    expect(unmarked(written)).toBe(unmarked(text));
    expect(fingerprint(written)).toBe(fingerprint(text));
    expect(chosen.reduce((each, step) => tickSteps(each, [step]), text)).toBe(written);
    const after = readPlan(written).steps;
    expect(after.map(({ anchor, title }) => ({ anchor, title }))).toEqual(
      plan.steps.map(({ anchor, title }) => ({ anchor, title })),
    );
    for (const [index, step] of plan.steps.entries()) {
      const hasMark = tickSteps(text, [step]) !== text;
      expect(after[index].done).toBe(step.done || (chosen.includes(step) && hasMark));
    }
  };
  fc.assert(fc.property(mutated, fc.nat(15), holds), SEEDED);
});

test("any bytes are encoded again as they were", () => {
  const start = fc.constantFrom([], [0xff, 0xfe], [0xfe, 0xff], [0xef, 0xbb, 0xbf], [35, 0, 32, 0]);
  const holds = (mark, rest) => {
    const bytes = Buffer.from([...mark, ...rest]);
    const { text, encode } = decode(bytes);
    expect(Buffer.from(encode(text))).toEqual(bytes);
  };
  fc.assert(fc.property(start, fc.uint8Array(), holds), SEEDED);
});

const chain = (length, line) => Array.from({ length }, (_, index) => line(index + 1)).join("\n");

test("a chain of 50,000 steps overflows no stack, with or without a cycle", () => {
  const text = chain(50_000, (n) => `## Step ${n}: A\n**Depends on:** ${n > 1 ? `#step-${n - 1}` : "none"}`);
  expect(criticalPath(readPlan(text).steps)).toHaveLength(50_000);
  const [cycle] = readPlan(text.replace("none", "#step-50000")).issues;
  expect(cycle.message).toMatch(/^The dependencies form a cycle: step-1 -> step-50000 -> .{0,800} -> step-1\.$/);
});

test.each([
  ["steps", () => chain(50_001, (n) => `## Step ${n}`), "E022"],
  ["boxes", () => chain(50_001, () => "- [ ] a"), "E022"],
  ["dependencies", () => chain(2100, (n) => `## Step ${n}\nDepends on: ${n > 1 ? "all previous" : "none"}`), "E022"],
  ["brackets", () => `{"tasks":${"[".repeat(200_000)}`, "E021"],
])("too many %s are refused", (_, text, code) => {
  const { steps, issues } = readPlan(text());
  expect(steps).toHaveLength(0);
  expect(issues[0]?.code).toEqual(code);
});
