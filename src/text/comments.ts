// Comments on lines of a change, and the coder's answers to them.
import { fenced } from "./markdown.ts";
import { plural, short } from "./phrases.ts";

/** A line of a file, as it is at `commit`. `code` starts with the sign that it has in a patch. */
export interface Line {
  path: string;
  line: number;
  code: string;
}

export interface LineComment extends Line {
  commit: string;
  text: string;
}

/** How a coder is to answer several comments in one summary. */
export const ANSWER_FORM =
  'It has a short paragraph for each comment, which starts with its number, as in "[1] Renamed it to `total`." Where nothing was changed for a comment, it gives the answer or the reason, as in "[2] No change: the list is never empty."';

/** The request that a person's comments make. The code is fenced, so that only their own words can ask for anything. */
export function requestOf(comments: LineComment[]): string {
  const parts = comments.map(({ path, line, commit, code, text }, index) => {
    const at = `${short(commit)}${commit.endsWith("^") ? "^" : ""}`;
    const place = code.startsWith("-")
      ? `On a line that the change removed. It was line ${line} of the old \`${path}\`, at commit ${at}.`
      : `On line ${line} of \`${path}\`, as it is at commit ${at}.`;
    return [`[${index + 1}] ${place}`, fenced(code, "diff"), text].join("\n\n");
  });
  const form = `The coder's \`summary\` is shown beside these comments. ${ANSWER_FORM}`;
  return [`Address ${plural(comments.length, "comment")} on the change`, ...parts, form].join("\n\n");
}

/** What a coder's summaries last said of one comment, or all of the last if they number nothing. */
export function answerTo(number: number, summaries: readonly string[]): string {
  const parts = summaries.map(numberedParts);
  const isNumbered = parts.some(({ size }) => size > 0);
  return ((isNumbered ? parts.map((each) => each.get(number)).findLast(Boolean) : summaries.at(-1)) ?? "").trim();
}

/** One or more numbers, as in "[2]", "[2] and [3]", "[2, 3]" or "[2-4]". */
const NUMBERS =
  /(?<!\S)\*{0,2}\[\d[\d ,&–-]{0,99}\](?:[ *,&–-]{0,7}(?:and [*]{0,2})?\[\d{1,4}\]){0,30}\*{0,2}:?(?=\s)/g;
/** What stands before a number that begins an answer: a line's start at best, and else a clause's. */
const LEADS = [/(?:^|\n)[-*#> ]*(?:comment )?$/i, /(?:[.,!?;:][)"'`]?|\band) $/];

/** What a summary says after each "[n]". A number may also be referred to, so its most prominent place counts. */
function numberedParts(summary: string): Map<number, string> {
  const labels = [...summary.matchAll(NUMBERS)].flatMap(({ 0: label, index }, nth, all) => {
    const end = index + label.length;
    const before = summary.slice(Math.max(0, index - 40), index);
    const rank = [...LEADS.map((lead) => lead.test(before)), /^ \p{Lu}/u.test(summary.slice(end, end + 2))].indexOf(
      true,
    );
    const start = index - (LEADS[0]?.exec(before)?.[0].length ?? 0);
    // Within a sentence, only the start of a list is the first answer.
    const isMention = nth === 0 && /(?:,|and) $/.test(before) && !(label.includes("[1]") && all.length > 1);
    return rank < 0 || isMention ? [] : { numbers: numbersIn(label), rank, start, end };
  });
  const own = labels.filter(
    ({ numbers, rank }) =>
      !labels.some((other) => other.rank < rank && other.numbers.some((each) => numbers.includes(each))),
  );
  const pairs = own.flatMap(({ numbers, end }, at) =>
    numbers.map((number) => [number, summary.slice(end, own[at + 1]?.start)] as const),
  );
  return new Map(pairs.reverse());
}

function numbersIn(label: string): number[] {
  return [...label.matchAll(/(\d{1,3})(?:[\] ]{0,2}[–-][ []{0,2}(\d{1,3}))?/g)].flatMap(([, first, last = first]) =>
    Array.from({ length: Number(last) - Number(first) + 1 }, (_, offset) => Number(first) + offset),
  );
}
