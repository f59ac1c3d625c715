import { labelledItem } from "../commands/item.ts";
import type { Item } from "../plan.ts";
import { unboxedItems, wrapped } from "./checklist.ts";
import { type Document, enclosing, type Heading } from "./document.ts";
import { wordsOf } from "./found.ts";
import { labelIn, labelName, runsTests } from "./label.ts";
import { isDroppedItem, isTicked } from "./marks.ts";

const ACCEPTANCE =
  /\b(?:acceptance|success|exit|completion) criteria\b|^(?:(?:validation (?:and )?)?acceptance|definition of done|done when)$/;
const VERIFICATION =
  /^(?:(?:final|overall|automated|manual|end to end) )?(?:verification|validation)(?: and acceptance| checklist| steps| plan)?$/;
const FOLLOW_UP = /\b(?:future|follow ?(?:ons?|ups?)|not required|out of scope|roadmap)\b/;

const nameOf = (heading: Heading) => labelName(wordsOf(heading)).replace(/^[\d ]+/, "");

export function isCriteriaHeading(heading: Heading): boolean {
  return ACCEPTANCE.test(nameOf(heading)) || VERIFICATION.test(nameOf(heading)) || runsTests(nameOf(heading));
}

/** The boxes that are in no step, and say when the whole plan is done. Before the steps, "Verification" may not. */
export function readCriteria(document: Document, inStep: Uint8Array, lastStepAt: number): Item[] {
  const counts = (heading: Heading) =>
    ACCEPTANCE.test(nameOf(heading)) || (heading.at > lastStepAt && isCriteriaHeading(heading));
  let isUnder = false;
  let label = "";
  return document.lines.flatMap((line, at) => {
    const { heading, box, text } = line;
    if (heading)
      isUnder =
        heading.level > 1 &&
        (counts(heading) || enclosing(heading, (outer) => outer.level > 1 && counts(outer)) !== null);
    if (heading || !box) label = heading ? nameOf(heading) : (labelIn(text)?.name ?? label);
    if (line.fence && isUnder && !inStep[at] && runsTests(label)) return unboxedItems(document, line, at, label);
    if (!box || !isUnder || inStep[at] || FOLLOW_UP.test(label)) return [];
    const item = { ...labelledItem(label, wrapped(document, at, box.text), at + 1), done: isTicked(box.mark) };
    if (box.starred || isDroppedItem(item.text)) return [];
    return item;
  });
}
