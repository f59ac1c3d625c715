// Kiro's tasks.md: `- [ ] 1. Parent`, with `- [ ] 1.1 Child` beneath it.
import type { Issue } from "../../errors.ts";
import { type DraftStep, problem } from "../draft.ts";
import { type Document, textOf } from "../markdown/document.ts";
import { type Found, foundSteps, renumberRepeats } from "../markdown/found.ts";
import type { Outline } from "../markdown/step.ts";
import { itemOutline, topLevelBoxes } from "./lists.ts";

const TASK = /^\*{0,2}(\d{1,9}[a-z]?)(?:\\?\.|(\.\d[\d.a-z]{0,20})) /;

export function readKiro(document: Document, issues: Issue[]): Found | null {
  const outlines: Outline[] = [];
  for (const { at, text } of topLevelBoxes(document)) {
    const [prefix = "", number = "", child = ""] = TASK.exec(text) ?? [];
    const outline = itemOutline(document, at, number + child.replace(/\.$/, ""));
    const parent = outlines.at(-1);
    // Kiro often writes children without indenting them.
    if (child && parent?.number === number) parent.end = outline.end;
    else outlines.push({ ...outline, title: outline.title.slice(prefix.replaceAll("*", "").length), labelled: false });
  }
  const numbers = outlines.flatMap(({ number }) => (/^\d+[a-z]?$/.test(number) ? number : []));
  const startsOver = numbers.lastIndexOf("1") > 0 && numbers.indexOf("1") !== numbers.lastIndexOf("1");
  if (numbers.length * 2 <= outlines.length || startsOver) return null;
  const found = foundSteps("kiro", document, renumberRepeats(outlines), issues);
  orderByWaves(document, found.steps, issues);
  return { ...found, isTools: outlines.every(({ number }) => number !== "") };
}

/** Waves give each step an edge to most others. Past this many steps, the plan simply runs in order. */
const MAX_WAVED_STEPS = 500;

/** Waves list subtasks, so a step spans several. It waits for each step that starts sooner, and before its own end. */
function orderByWaves(document: Document, steps: DraftStep[], issues: Issue[]): void {
  const heading = document.headings.find(({ text }) => /dependency graph/i.test(text));
  const fence = document.fences.find(
    ({ at, language }) => heading && at > heading.at && at < heading.end && language === "json",
  );
  if (!fence?.close || steps.length > MAX_WAVED_STEPS) return;
  const waves = wavesIn(textOf(document, fence.at + 1, fence.close));
  if (!waves) {
    const message = "The dependency graph cannot be read, so the steps run in order.";
    issues.push(problem("W021", fence.at + 1, message, 'Write it as {"waves": [{"id": 0, "tasks": ["1.1"]}]}.'));
    return;
  }
  const spans = steps.map((step) => {
    const has = (wave: Set<string>) => wave.has(step.number ?? "");
    return { step, first: waves.findIndex(has), last: waves.findLastIndex(has) };
  });
  const waved = spans.filter(({ first }) => first >= 0).sort((a, b) => a.first - b.first);
  for (const { step, first } of spans) if (first < 0) step.follows = "earlier";
  for (const [index, { step, last }] of waved.entries()) {
    const before = waved.slice(0, index).filter(({ first }) => first < last);
    step.needs ??= before.map((other) => ({ name: other.step.anchor, line: fence.at + 1 }));
  }
}

function wavesIn(json: string): Set<string>[] | null {
  try {
    // JSON of any other shape throws too.
    const { waves } = JSON.parse(json) as { waves: { tasks: unknown[] }[] };
    if (waves.some(({ tasks }) => tasks.some((id) => typeof id === "object"))) return null;
    return waves.map(({ tasks }) => new Set(tasks.map((id) => `${id}`.split(".")[0] ?? "")));
  } catch {
    return null;
  }
}
