import { verificationItem } from "../commands/item.ts";
import type { Item } from "../plan.ts";
import { wrapped } from "./checklist.ts";
import { type Document, enclosing, type Heading } from "./document.ts";
import { wordsOf } from "./found.ts";
import { labelIn, labelName } from "./label.ts";
import { isDroppedItem, isTicked } from "./marks.ts";

const ACCEPTANCE = /\b(?:acceptance|success|exit|completion) criteria\b|^(?:acceptance|definition of done|done when)$/;
const VERIFICATION =
  /^(?:(?:final|overall|automated|manual|end to end) )?(?:verification|validation)(?: checklist| steps| plan)?$/;
const FOLLOW_UP = /\b(?:future|follow ?(?:ons?|ups?)|not required|out of scope|roadmap)\b/;

const nameOf = (heading: Heading) => labelName(wordsOf(heading)).replace(/^[\d ]+/, "");

export function isCriteriaHeading(heading: Heading): boolean {
  return ACCEPTANCE.test(nameOf(heading)) || VERIFICATION.test(nameOf(heading));
}

/** The boxes that are in no step, and say when the whole plan is done. Before the steps, "Verification" may not. */
export function readCriteria(document: Document, inStep: Uint8Array, lastStepAt: number): Item[] {
  const counts = (heading: Heading) =>
    ACCEPTANCE.test(nameOf(heading)) || (heading.at > lastStepAt && isCriteriaHeading(heading));
  let isUnder = false;
  let label = "";
  return document.lines.flatMap(({ heading, box, text }, at) => {
    if (heading)
      isUnder =
        heading.level > 1 &&
        (counts(heading) || enclosing(heading, (outer) => outer.level > 1 && counts(outer)) !== null);
    if (heading || !box) label = heading ? nameOf(heading) : (labelIn(text)?.name ?? label);
    if (!box || !isUnder || inStep[at] || FOLLOW_UP.test(label)) return [];
    const item = { ...verificationItem(wrapped(document, at, box.text), at + 1), done: isTicked(box.mark) };
    if (box.starred || isDroppedItem(item.text)) return [];
    return label.startsWith("manual") ? { ...item, manual: true, command: null } : item;
  });
}
