/** A step that a person handed over or approved. */
export interface StepText {
  title: string;
  body: string;
}

const ITEM = /^\s*(?:[-*+]|\d+[.)])\s+/;
/** A box, with the number and tags that Spec Kit and OpenSpec put before its text. */
const BOX = /^\[[ xX]\]\s+(?:(?:T?[\d.]+|\[\w+\])\s+)*/;
const MAY_WEAKEN = /^[*_]{0,2}May weaken[*_]{0,2}:[*_]{0,2}/i;
/** A heading, its underline, a line that is all bold, or one that ends in a colon. */
const LABEL = /^#|^[-=]{3,}$|^(\*\*|__)(?:(?!\1).)+\1$|:[*_]*$/;
const LABEL_WITH_VALUE = /^[*_]{0,2}\w[\w -]{0,40}[*_]{0,2}:/;
/** Under such a label, not even a box asks for anything. */
const RULED_OUT = /\b(?:not|never|non|later|out of scope)\b|n['’]t\b/i;

/** The lines of a step that may ask for something, and the text after each `**May weaken:**`. */
export function requestLines({ title, body }: StepText): { lines: string[]; mayWeaken: string[] } {
  const found = { lines: [title], mayWeaken: [] as string[] };
  let label: string | null = null;
  for (const line of logicalLines(body.replace(/^\s*#.*/, ""))) {
    const isItem = ITEM.test(line);
    const text = line.replace(ITEM, "").trim();
    if (text === "") continue;
    // A label with a value of its own, such as `**Commit:** x`, covers only a list right under it.
    if (label && !LABEL.test(label) && !isItem) label = null;
    const list = listFor(text, isItem, label);
    if (list) found[list].push(text.replace(BOX, ""));
    label = labelAfter(text, isItem, label);
  }
  return found;
}

const isLabel = (text: string) => LABEL.test(text) || LABEL_WITH_VALUE.test(text);

function listFor(text: string, isItem: boolean, label: string | null): "lines" | "mayWeaken" | null {
  if (BOX.test(text)) return RULED_OUT.test(label ?? "") ? null : "lines";
  if (isLabel(text)) return MAY_WEAKEN.test(text) ? "mayWeaken" : null;
  if (label === null) return "lines";
  return MAY_WEAKEN.test(label) && isItem ? "mayWeaken" : null;
}

/** The label that the next line stands under. */
function labelAfter(text: string, isItem: boolean, label: string | null): string | null {
  if (BOX.test(text)) return label === null && LABEL.test(text) ? text : label;
  return isLabel(text) && (!isItem || label === null) ? text : label;
}

/** Code blocks and comments ask for nothing, and a line that carries a sentence on is a part of the one before. */
function logicalLines(markdown: string): string[] {
  return markdown
    .replace(/^[ \t]*(`{3,}|~{3,})[\s\S]*?(?:^[ \t]*\1|(?![\s\S]))|<!--[\s\S]*?-->/gm, "")
    .replace(/(?<=\S)[ \t]{0,9}\r?\n[ \t]*(?=[a-z`"“]|\.\/)/g, " ")
    .split(/\r?\n/);
}
