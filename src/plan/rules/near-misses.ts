// Lines of a tugplan that are almost a step, a decision, a title, a field, an anchor or a Commit line.
import type { DraftStep } from "../draft.ts";
import type { Document, Line } from "../markdown/document.ts";
import { labelIn } from "../markdown/label.ts";
import type { Diagnostic } from "../validate.ts";
import { type Anchor, wellFormed } from "./anchors.ts";
import { DECISION, metadataOf } from "./form.ts";

const FIELDS = /^(?:owner|status|target branch|tracking(?: issue(?:\/pr)?)?|last updated)$/i;
const STRUCTURAL = /^#{2,6} (?:Step \d|\[[DQ]\d+\]|Phase \d)/;

export function* nearMisses(document: Document, steps: DraftStep[], anchors: Anchor[]): Generator<Diagnostic> {
  const stepLines = new Set(steps.map(({ line }) => line));
  for (const [at, line] of document.lines.entries()) {
    const miss = nearMiss(line, stepLines.has(at + 1), at === document.headings[0]?.at);
    if (miss) yield { ...miss, line: at + 1 };
  }
  for (const { key, line } of metadataOf(document).rows) {
    const suggestion = "The fields are Owner, Status, Target branch, Tracking issue/PR and Last updated.";
    if (!FIELDS.test(key)) yield { code: "P004", message: `"${key}" is not a metadata field.`, line, suggestion };
  }
  for (const { name, line } of anchors) {
    const message = `The anchor #${name} has more than lower-case letters, digits and hyphens.`;
    if (!/^[a-z\d-]+$/.test(name)) yield { code: "P005", message, line, suggestion: `Write {#${wellFormed(name)}}.` };
  }
  yield* fencedHeadings(document);
}

function fencedHeadings({ fences, lines }: Document): Diagnostic[] {
  const [message, suggestion] = ["This heading is inside a code block.", "If it is no example, move it out."];
  return fences.flatMap(({ at, close }) =>
    lines
      .slice(at, close ?? undefined)
      .flatMap(({ raw }, offset) =>
        STRUCTURAL.test(raw) ? { code: "P006", message, line: at + offset + 1, suggestion } : [],
      ),
  );
}

function nearMiss({ text, heading, box }: Line, isStep: boolean, isTitle: boolean): Omit<Diagnostic, "line"> | null {
  const miss = (code: string, what: string, form: string) => ({
    code,
    message: `This is not in the usual form of ${what}.`,
    suggestion: `Write it as "${form}".`,
  });
  if (/^#{1,9} ?step ?\d/i.test(text) && !(isStep && /^#{3,5} Step \d/.test(text))) {
    return miss("P001", "a step's heading", "#### Step 1: Title {#step-1}");
  }
  if (/^#{1,9} ?(?:\[ ?[dq]-?\d+ ?\]|[dq]\d\d+[: ])/i.test(text) && !DECISION.test(heading?.text ?? "")) {
    return miss("P002", "a decision or a question", "#### [D01] Title (DECIDED) {#d01-title}");
  }
  if (isTitle && /^#{1,9} ?phase ?\d/i.test(text) && !/^## Phase [\d.]+[a-z]?: /.test(text)) {
    return miss("P003", "a phase's title", "## Phase 1.0: Title {#phase-1}");
  }
  const isCommit = !box && (/^commit(?: message)?$/.test(labelIn(text)?.name ?? "") || /^commit:/i.test(text));
  return isCommit && !/^\*\*Commit:\*\* (?:`.+`|N\/A)/.test(text)
    ? miss("P007", "a Commit line", "**Commit:** `feat: a message`")
    : null;
}
