// The ways in which a Markdown plan says that something is done, or is not to be built.
import type { Edit } from "../draft.ts";
import { BOX, type Line, withPlainSpaces } from "./document.ts";

export const DONE = "(?:done|completed?|finished|implemented|shipped|landed)";
export const DONE_ABROAD =
  "(?:已?完成|已实现|完了|実装済み|완료|(?:completa[dt]|implementad|finalizad|conclu[ií]d)[oa]|hecho|terminée?|fait|erledigt|fertig|umgesetzt|abgeschlossen|готово|выполнено|сделано|заверш[её]н[оа]?)";
export const DROPPED = "(?:optional|deferred|cancell?ed|skipped|dropped|superseded|absorbed|folded|won't do)";
/** Words that put work off. They are a mark only in brackets, since a title may use them of the feature. */
export const PUT_OFF = "(?:future|later|out of scope|stretch(?: goals?)?|nice[ -]to[ -]haves?)";
const OPEN = "(?:not started|not done|pending|to ?do|planned|in[ -]progress|ready|open|blocked)";
export const TICK = "(?:[✅✔✓☑]\ufe0f?)";
const shouted = (words: string) => words.toUpperCase();

const DONE_IN_TITLE = [
  new RegExp(`^${TICK} ?`, "u"),
  new RegExp(` ?(?:[-–—] )?${TICK}(?: ?\\*{0,2}(?:${DONE}|${DONE_ABROAD})\\*{0,2})?(?: \\([^()]{0,80}\\))?$`, "iu"),
  new RegExp(` ?\`?[([（]${TICK}? ?(?:${DONE}|${DONE_ABROAD})(?: ?${TICK})?[)\\]）]\`?$`, "iu"),
  new RegExp(` [-–—] \\*{0,2}${shouted(DONE)}\\*{0,2}$`),
];
const DROPPED_IN_TITLE = [
  new RegExp(`[([](?:${PUT_OFF}|future (?:work|phase|enhancements?))[)\\]]$`, "i"),
  /^future (?:work|enhancements?|improvements|considerations|ideas|features|extensions)\b|^left out$/i,
  new RegExp(`^[([]${DROPPED}[)\\]]|[([]${DROPPED}(?:(?:[,:;]| [-–—]) [^()]{0,120})?[)\\]]$`, "i"),
  new RegExp(`(?:[-–—]|\\p{So}\ufe0f?) \\*{0,2}${shouted(DROPPED)}\\*{0,2}$`, "u"),
  / [-–—] (?:deferred|cancell?ed|skipped|superseded)$/i,
  /^~~[^~]*~~(?: ?[-–—(]|$)/,
];
const AFTER_A_DASH = ` [-–—] \\*{0,2}${shouted(DROPPED)}`;
/** In capitals, unless an article or a list makes it the name of a state. */
const MAY_BE_DROPPED = new RegExp(`(?<![\\w\`.]|\\b(?:an?|the|or|and) )${shouted(DROPPED)}\\b`);
const PUT_OFF_IN_BRACKETS = new RegExp(`[([] ?(?!optional)(?:${DROPPED}|${PUT_OFF})\\b`, "i");
/** In "Add a name field (optional)" it is the field that is optional. */
const DROPPED_ITEM = new RegExp(
  `[([]${shouted(DROPPED)}(?:[)\\]]|[,:;] | [-–—] )|\\((?!optional)${DROPPED}\\)$|${AFTER_A_DASH}\\*{0,2}(?: \\([^()]*\\))?$`,
);
/** A plain bullet such as "- status: done" describes data, and "Complete rewrite" is no status. */
const STATUS = new RegExp(
  `^((?:> )?(?:(?:[-*+] )?[*_]{2})?status[*_]{0,2}:[*_]{0,2} {1,8}[*_\`]{0,2})` +
    `((?:\\[.\\] |\\p{So}\ufe0f? )?(?:(?:${DONE}|${OPEN})\\b(?! (?!on |in |by )[a-z])|${DROPPED}(?!\\p{L}))|${TICK})`,
  "iu",
);

export function isTicked(mark: string): boolean {
  return mark === "x" || mark === "X";
}

/** A title without the mark that says it is done, so that adding one does not make it another step. */
export function withoutDoneMark(title: string): string {
  return DONE_IN_TITLE.reduce((text, mark) => text.replace(mark, ""), title);
}

export function endsAsDone(text: string): boolean {
  return DONE_IN_TITLE.slice(1).some((mark) => mark.test(text.slice(-200)));
}

export function isDroppedTitle(title: string): boolean {
  return DROPPED_IN_TITLE.some((mark) => mark.test(title));
}

export function isDroppedItem(text: string): boolean {
  return DROPPED_ITEM.test(text);
}

/** "- DEFERRED to v2" is a mark and "- CANCELLED to REFUNDED" is none, which only a reader of the whole plan can tell. */
export function mayBeDroppedItem(text: string): boolean {
  return MAY_BE_DROPPED.test(text) || PUT_OFF_IN_BRACKETS.test(text);
}

export interface Status {
  says: "done" | "dropped" | "open";
  tick: Edit;
}

const SAYS_DONE = new RegExp(`(?<!not )${DONE}$|^${TICK}$`, "iu");
const SAYS_DROPPED = new RegExp(`${DROPPED}$`, "i");

/** A line such as `**Status:** Not started`. One with any other value, such as `404`, is not about progress. */
export function statusIn({ text, start }: Line): Status | null {
  const [found, lead = "", value = ""] = STATUS.exec(text) ?? [];
  if (!found) return null;
  const unfinished = SAYS_DROPPED.test(value) ? "dropped" : "open";
  const says = SAYS_DONE.test(value) ? "done" : unfinished;
  return { says, tick: { start: start + lead.length, end: start + found.length, text: "Complete" } };
}

/** How a GSD task is marked. */
const TASK_STATUS = /^(<(?:task|feature)\b[^<>]{0,500}?) status="[^"]*"/;

/** A line as it would be had no progress been recorded on it. */
export function withoutProgress(line: string): string {
  const text = withPlainSpaces(line).trimEnd();
  const bare = text.trimStart();
  const cleared = bare.replace(BOX, "$1 ").replace(STATUS, "$1").replace(TASK_STATUS, "$1");
  const isHeading = bare.startsWith("#") && bare.length < 2000;
  return text.slice(0, text.length - bare.length) + (isHeading ? withoutDoneMark(cleared) : cleared);
}
