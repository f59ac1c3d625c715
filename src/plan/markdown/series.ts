// Headings that are numbered in any language: those of one level, with one word or a few letters, and a rising number.
import { type Document, enclosing, type Heading } from "./document.ts";
import { CONTEXT_TITLE, wordsOf } from "./found.ts";

export interface Numbered {
  heading: Heading;
  number: string;
  /** What follows the number. */
  rest: string;
}

const CHINESE_DIGITS = "一二三四五六七八九十";
const SHAPE = new RegExp(
  String.raw`^(\p{L}[\p{L}\p{M}]{0,15}?(?: \p{L}{2,12}?)??)[ -]?#?(\d{1,4}|[${CHINESE_DIGITS}])(?!\.\d)(?:步骤?|阶段)?(?= ?[:.)：、（(–—-]| |$)(?:、|-\d+(?=:))?(.*)$`,
  "u",
);
/** A series of these lists choices or facts, and not work. */
const NOT_WORK =
  /(?:^| )(?:option|alternative|approach|appendix|example|risk|question|decision|scenario|test|case|requirement|goal|version|q|d|v|adr)$/i;

/** Every series of two or more, the one with the most text first. */
export function seriesIn({ headings }: Document): Numbered[][] {
  const byWord = new Map<string, Numbered[]>();
  const isContext = (outer: Heading) => outer.isSection && CONTEXT_TITLE.test(wordsOf(outer));
  for (const heading of headings) {
    const [, word, digits = "", rest = ""] = SHAPE.exec(wordsOf(heading).slice(0, 300)) ?? [];
    if (!word || NOT_WORK.test(word) || enclosing(heading, isContext)) continue;
    const [key, number] = [`${heading.level} ${word.toLowerCase()}`, CHINESE_DIGITS.indexOf(digits) + 1 || digits];
    const member = { heading, number: String(Number(number)), rest };
    if (!byWord.get(key)?.push(member)) byWord.set(key, [member]);
  }
  const rises = (series: Numbered[]) =>
    series.every(({ number }, index) => Number(number) > Number(series[index - 1]?.number ?? -1));
  const linesOf = (series: Numbered[]) => series.reduce((sum, { heading }) => sum + heading.end - heading.at, 0);
  return [...byWord.values()]
    .filter((series) => series.length > 1 && rises(series))
    .sort((a, b) => linesOf(b) - linesOf(a));
}
