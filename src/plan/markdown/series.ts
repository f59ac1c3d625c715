// Headings that are numbered in any language: siblings with one word, or a few letters, and a rising number.

import type { Document, Heading } from "./document.ts";
import { enclosing } from "./document.ts";
import { CONTEXT_TITLE, wordsOf } from "./found.ts";

export interface Numbered {
  heading: Heading;
  number: string;
  /** What follows the number. */
  rest: string;
}

const DIGITS = "[0-9０-９]{1,4}|[一二三四五六七八九十]{1,3}";
const END = "(?= ?[:.)：、．(（–—-]| |$)";
const SHAPES = [
  new RegExp(`^(?<word>第) ?(?<number>${DIGITS}) ?(?:步骤|步|阶段|階段|段階|部分|期)(?<rest>.*)$`, "u"),
  new RegExp(
    String.raw`^(?<word>\p{L}[\p{L}\p{M}]{0,15}?(?: \p{L}{2,12}?)??)[ -]?#?(?<number>${DIGITS}|(?<= )[IVX]{1,4})(?!\.\d)${END}(?<rest>.*)$`,
    "u",
  ),
  new RegExp(`^(?<number>${DIGITS})(?<word>단계)${END}(?<rest>.*)$`, "u"),
];

/** A series of these lists choices or facts, and not work. */
const NOT_WORK =
  /(?:^| )(?:option|alternative|approach|appendix|annex|example|figure|table|risk|question|decision|scenario|test|case|requirement|assumption|goal|note|version|revision|pattern|pitfall|principle|rule|hypothesis|theme|strategy|q|d|v|adr|tc|ac|fr|nfr|req|方案|场景|示例|风险|opción|variante)$/i;

/** Every series of two or more, the one with the most text first. */
export function seriesIn({ headings }: Document): Numbered[][] {
  const byKind = new Map<Heading | null, Map<string, Numbered[]>>();
  for (const heading of headings) {
    const words = wordsOf(heading).slice(0, 300);
    const { word = "", number = "", rest = "" } = SHAPES.map((shape) => shape.exec(words)?.groups).find(Boolean) ?? {};
    if (
      !word ||
      NOT_WORK.test(word) ||
      enclosing(heading, (outer) => outer.level > 1 && CONTEXT_TITLE.test(wordsOf(outer)))
    )
      continue;
    const siblings = byKind.get(heading.parent) ?? new Map<string, Numbered[]>();
    const series = siblings.get(word.toLowerCase()) ?? [];
    series.push({
      heading,
      number: String(numberFrom(number)),
      rest: rest.replace(/^(?:[、．]|[-–]\d+(?= ?[:：]))/, ""),
    });
    byKind.set(heading.parent, siblings.set(word.toLowerCase(), series));
  }
  // Siblings of one word under different parents, as under "Must" and "Should", carry on one series.
  const merged = new Map<string, Numbered[]>();
  for (const siblings of byKind.values())
    for (const [word, series] of siblings) {
      const key = `${series[0]?.heading.level} ${word}`;
      if (!merged.get(key)?.push(...series)) merged.set(key, series);
    }
  const rises = (series: Numbered[]) =>
    series.every(({ number }, index) => Number(number) > Number(series[index - 1]?.number ?? -1));
  const linesOf = (series: Numbered[]) => series.reduce((sum, { heading }) => sum + heading.end - heading.at, 0);
  return [...merged.values()]
    .filter((series) => series.length > 1 && rises(series))
    .sort((a, b) => linesOf(b) - linesOf(a));
}

function numberFrom(written: string): number {
  const digits = written.normalize("NFKC");
  if (/^\d+$/.test(digits)) return Number(digits);
  if (/^[IVX]+$/.test(digits)) {
    const values = [...digits].map((letter) => ({ I: 1, V: 5 })[letter] ?? 10);
    return values.reduce((sum, value, index) => sum + (value < (values[index + 1] ?? 0) ? -value : value), 0);
  }
  const [tens = "", ones = ""] = digits.includes("十") ? digits.split("十") : ["〇", digits];
  const digit = (character: string) => "〇一二三四五六七八九".indexOf(character);
  return (tens ? digit(tens) : 1) * 10 + Math.max(0, digit(ones));
}
