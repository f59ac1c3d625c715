import { expect, test } from "vitest";
import { resultFromText } from "../../src/agents/reply.ts";

const fence = (text, language = "json") => `\`\`\`${language}\n${text}\n\`\`\``;
const APPROVE = '{"verdict": "approve"}';
const REVISE = '{\n  "verdict": "revise",\n  "findings": ["a } and a \\" in text"]\n}';
const PLAN = `# Billing\n\n## Step 1: Add it\n\n${fence('{"plan": "pro"}')}\n\n- [ ] Build it\n`;

test.each([
  [APPROVE, "approve"],
  [`I read it all.\n\n${fence(REVISE)}\n\nI hope that helps.`, "revise"],
  [`My result: ${APPROVE}`, "approve"],
  [`The fixture holds\n${fence(APPROVE)}\nbut the code is wrong.\n${REVISE}`, "revise"],
  [`${REVISE}\nOnce that is mended I would say\n${APPROVE}\nbut not yet.`, undefined],
  [`I cannot say ${APPROVE} to this.`, undefined],
  ["Verdict: approve", undefined],
  ['{"verdict": "approve", "summary": "cut sh', undefined],
  ["", undefined],
])("a reviewer's %j gives the verdict %s", (text, verdict) => {
  expect(resultFromText("reviewer", text)?.verdict).toBe(verdict);
});

test.each([
  ["JSON", JSON.stringify({ plan: PLAN })],
  ["fenced JSON", fence(JSON.stringify({ plan: PLAN }))],
  ["Markdown", PLAN],
  ["fenced Markdown", `Here it is.\n\n${fence(PLAN.trimEnd(), "markdown")}`],
])("a planner may reply with %s", (_, text) => {
  expect(resultFromText("planner", text)).toEqual({ plan: PLAN });
});

test("prose is a summary, whatever JSON it shows", () => {
  const report = `The manifest is\n${fence('{"name": "app"}')}`;
  expect(resultFromText("explorer", report)).toEqual({ summary: report });
  expect(resultFromText("coder", "done")).toEqual({ summary: "done" });
  expect(resultFromText("coder", '{"questions": ["Which port?"]}')).toEqual({ questions: ["Which port?"] });
});
