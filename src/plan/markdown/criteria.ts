import { labelledItem } from "../commands/item.ts";
import type { Item } from "../plan.ts";
import { unboxedItems, wrapped } from "./checklist.ts";
import { BULLET, type Document, enclosing, type Heading, type Line } from "./document.ts";
import { wordsOf } from "./found.ts";
import { labelIn, labelName, runsTests } from "./label.ts";
import { isDroppedItem, isTicked } from "./marks.ts";

const ACCEPTANCE =
  /\b(?:acceptance|success|exit|completion|validation|verification) criteria\b|^(?:(?:validation (?:and )?)?acceptance|definition of done(?: checklist)?|done when)$/;
const VERIFICATION =
  /^(?:(?:final|overall|automated|manual|end to end) )?(?:verification|validation)(?: and acceptance| checklist| steps| plan)?$|^(?:manual )?test(?:ing)? checklist$/;
const FOLLOW_UP = /\b(?:future|follow ?(?:ons?|ups?)|not required|out of scope|roadmap)\b/;

const nameOf = (heading: Heading) => labelName(wordsOf(heading)).replace(/^[\d ]+/, "");

export function isCriteriaHeading(heading: Heading): boolean {
  return ACCEPTANCE.test(nameOf(heading)) || VERIFICATION.test(nameOf(heading)) || runsTests(nameOf(heading));
}

/** The boxes and bullets that are in no step, and say when the whole plan is done. Before the steps, "Verification" may not. */
export function readCriteria(document: Document, inStep: Uint8Array, lastStepAt: number): Item[] {
  const counts = (heading: Heading) =>
    heading.isSection && (ACCEPTANCE.test(nameOf(heading)) || (heading.at > lastStepAt && isCriteriaHeading(heading)));
  let isUnder = false;
  let label = "";
  return document.lines.flatMap((line, at) => {
    const { heading, box, text } = line;
    if (heading) {
      isUnder = counts(heading) || enclosing(heading, counts) !== null;
      label = nameOf(heading);
    } else if (!box && !isItem(text)) label = labelIn(text)?.name ?? label;
    return isUnder && !inStep[at] && !FOLLOW_UP.test(label) ? criteriaAt(document, line, at, label) : [];
  });
}

/** A bullet that is only a label, such as "- **Manual:**", heads the items below it. */
function isItem(text: string): boolean {
  return BULLET.test(text) && labelIn(text)?.value !== "";
}

function criteriaAt(document: Document, line: Line, at: number, label: string): Item[] {
  const { box, fence, text } = line;
  if (fence) return runsTests(label) ? unboxedItems(document, line, at, label) : [];
  if (box ? box.starred : !isItem(text)) return [];
  const item = labelledItem(label, wrapped(document, at, box?.text ?? text.replace(BULLET, "")), at + 1);
  return isDroppedItem(item.text) ? [] : [{ ...item, done: isTicked(box?.mark ?? "") }];
}
