// Codex's ExecPlans: the steps are the boxes under "Progress", and the other sections explain them.

import type { Issue } from "../../errors.ts";
import type { Document, Heading } from "../markdown/document.ts";
import { type Found, foundSteps, wordsOf } from "../markdown/found.ts";
import { itemOutline, topLevelBoxes } from "./lists.ts";

const OWN_SECTION =
  /^(?:purpose (?:\/|and) big picture|plan of work|concrete steps|decision log|surprises (?:&|and) discoveries|outcomes (?:&|and) retrospective)$/i;
/** When it was done, as in "(2026-03-01 13:00Z)". Tools add and change it, so it is no part of the title. */
const TIME = /^\(\d{4}-\d\d-\d\d[^()]{0,30}\):? /;

export function readExecPlan(document: Document, issues: Issue[]): Found | null {
  const nameOf = (heading: Heading) => wordsOf(heading).replace(/^[\d.]+ /, "");
  const progress = document.headings.find((heading) => /^progress$/i.test(nameOf(heading)));
  if (!progress || !document.headings.some((heading) => OWN_SECTION.test(nameOf(heading)))) return null;
  const boxes = topLevelBoxes(document).filter(({ at }) => at > progress.at && at < progress.end);
  const outlines = boxes.map(({ at }, index) => itemOutline(document, at, String(index + 1)));
  for (const outline of outlines) outline.title = outline.title.replace(TIME, "");
  return outlines.length > 0 ? foundSteps("execplan", document, outlines, issues) : null;
}
