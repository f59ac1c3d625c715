import { expect, test } from "vitest";
import { examine } from "../../src/plan/read.ts";
import { validatePlan } from "../../src/plan/validate.ts";
import { SAMPLES } from "./samples.js";

const { text } = SAMPLES.tugplan;
const check = (plan, level = "strict") => {
  const { issues, diagnostics } = validatePlan(examine(plan), level);
  return [...issues, ...diagnostics];
};

test("a well-formed tugplan has nothing to report, and other formats have no rules of form", () => {
  for (const sample of Object.values(SAMPLES)) expect(check(sample.text)).toEqual([]);
});

test.each([
  ["E001", " {#deliverables}", ""],
  ["E002", "| Team |", "| |"],
  ["E003", "| draft |", "| someday |"],
  ["E004", "**References:** [D01], (#phase-overview)\n", ""],
  ["E005", "{#d01}", "{#-d01}"],
  ["E006", "{#d01}", "{#phase-1}"],
  ["E006", "{#step-1-2}", "{#step-1-1}", "E011"],
  ["E010", "on:** #step-1-1", "on:** #deliverables", "E017"],
  ["E011", "**Commit:** `feat: save", "**Depends on:** #step-1-2\n**Commit:** `feat: save"],
  ["E018", "[D01], (#phase-overview)", "see above"],
  ["W001", " (DECIDED)", ""],
  ["W002", "Files are easy", "#### [Q01] Where?\nFiles are easy"],
  ["W003", "- [ ] A note survives a round trip", ""],
  ["W004", "- [ ] A saved note exists", ""],
  ["W006", "| Team |", "| <name> |"],
  ["W007", "##### Step 1.2: Load {#step-1-2}\n\n**Depends on:** #step-1-1", "#### Step 2: Load"],
  ["W009", "**Commit:** `feat: load notes`", ""],
  ["W010", "- [ ] Read the file", ""],
  ["W011", "Files are easy", "#### [D02] Other (DECIDED)\nFiles are easy"],
  ["W012", "[D01], (", "[D09], ("],
  ["W013", "(#phase-overview)", "(#nowhere)"],
  ["I001", "Keep notes", "\n".repeat(2000)],
  ["P001", "##### Step 1.2", "##### step 1.2"],
  ["P002", "Files are easy", "#### [d02] Other\nFiles are easy"],
  ["P003", "Phase 1.0:", "phase 1.0"],
  ["P004", "| Owner", "| Colour | red |\n| Owner"],
  ["P005", "{#d01}", "{#D_01}"],
  ["P006", "Keep notes", "```\n#### Step 9: Example\n```\n`{#phase-1}`"],
  ["P007", "**Commit:** `feat: load notes`", "**Commit**: feat: load notes"],
])("%s is reported with its line and a fix (%#)", (code, from, to, ...others) => {
  const found = check(text.replace(from, to));
  expect(found.map((issue) => issue.code).filter((each) => !others.includes(each))).toEqual([code]);
  expect(found[0]).toMatchObject({ line: expect.any(Number), suggestion: expect.stringMatching(/\w/) });
});

test("each level adds to the one before", () => {
  const flawed =
    text.replace("| Team |", "| |").replace(" (DECIDED)", "").replace("{#d01}", "{#D}") + "\n".repeat(2000);
  const codes = (level) => check(flawed, level).map(({ code }) => code);
  expect(codes("lenient")).toEqual(["E002"]);
  expect(codes("normal")).toEqual(["E002", "W001", "P005"]);
  expect(codes("strict")).toEqual(["I001", "E002", "W001", "P005"]);
  expect(check(text.replace("on:** #step-1-1", "on:** #setup")).map(({ code }) => code)).toEqual(["E010", "E017"]);
});
