import { anchorFor } from "../draft.ts";

const NUMBER = String.raw`\d{1,6}(?:\.\d{1,6}){0,4}[a-z]?\b`;
const JOIN = String.raw`(?:, (?:and )?|,| (?:and|&|\+) )`;
const SPAN = `#?${NUMBER}(?:(?: ?[-–—] ?| to | through )(?:(?:step|task|phase|group) )?${NUMBER})?`;
const NAMED = new RegExp(String.raw`\b(?:step|task|phase|group)s? (${SPAN}(?:${JOIN}${SPAN}){0,200})`, "gi");
const BARE = new RegExp(String.raw`^${SPAN}(?:${JOIN}${SPAN}){0,200} ?\.?$`, "i");
const LINK = new RegExp(String.raw`\[((?:step|task) ${NUMBER})[^[\]]{0,200}\]\(#[^()]{0,200}\)`, "gi");
const ANCHOR = /(\.md ?)?#([^\s,;()[\]*`#]+)|(?<![\w#-])((?:step|task)-\d[\w-]*)/gi;
const NONE = /^[\s*_`(]{0,4}(?:none|nothing|no dep|n\/a\b|[-–—]+ ?(?:\(|$))/i;
const EARLIER = /\ball (?:of )?(?:the )?(?:previous|prior|earlier|preceding|above)\b/i;
const MAX_RANGE = 1000;

export type Reading =
  /** `foreign` tells that it also names a step of another document. */
  { kind: "names"; names: string[]; foreign: boolean } | { kind: "earlier" } | { kind: "prose" };

/** Reads what follows `Depends on:`: anchors, links, or numbers as in "Steps 1-3 and 5". */
export function readNeeds(value: string): Reading {
  if (NONE.test(value)) return { kind: "names", names: [], foreign: false };
  const text = value.replace(/\s+/g, " ").replace(LINK, "$1");
  const anchors = [...text.matchAll(ANCHOR)];
  const outsideRemarks = text.replace(/\([^()]*\)|[*_`]/g, "").replace(/ ,/g, ",");
  const numbered = BARE.test(outsideRemarks) ? [outsideRemarks] : [...outsideRemarks.matchAll(NAMED)].map((m) => m[1]);
  const names = [
    ...anchors.flatMap(([, file, anchor, plain]) => (file ? [] : nameOf(anchor ?? plain ?? ""))),
    ...numbered.flatMap((list) => numbersIn(list ?? "").map(anchorFor)),
  ];
  if (names.length > 0) return { kind: "names", names: [...new Set(names)], foreign: anchors.some(([, file]) => file) };
  return { kind: EARLIER.test(text) ? "earlier" : "prose" };
}

/** Where running text names steps by number, as in "after Steps 1-3", and the words that follow. */
export function mentionsIn(text: string): { numbers: string[]; rest: string }[] {
  const words = text.slice(0, 500).replace(/`[^`]*`|[*_]/g, "");
  return [...words.matchAll(NAMED)].map(({ 0: found, 1: list = "", index }) => ({
    numbers: numbersIn(list.toLowerCase()),
    rest: words.slice(index + found.length),
  }));
}

function nameOf(anchor: string): string {
  const name = anchor.slice(0, 200).replace(/[._]+$/, "");
  return /^\d[\d.]*$/.test(name) ? anchorFor(name) : name;
}

const RANGE = new RegExp(`(${NUMBER})(?:(?: ?[-–—] ?| to | through )(?:[a-z]+ )?(${NUMBER}))?`, "gi");

/** The numbers in a list such as "1, 3-5 and 6.1–6.3", with ranges filled in. */
export function numbersIn(list: string): string[] {
  return [...list.matchAll(RANGE)].flatMap(([, first = "", last]) => {
    if (!last) return first;
    const stem = first.slice(0, first.lastIndexOf(".") + 1);
    const from = Number(first.slice(stem.length));
    const length = Number(last.slice(stem.length)) - from + 1;
    const isRange = last.startsWith(stem) && Number.isInteger(length) && length > 0 && length <= MAX_RANGE;
    return isRange ? Array.from({ length }, (_, index) => `${stem}${from + index}`) : [first, last];
  });
}
