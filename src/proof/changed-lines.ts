import { oneLine } from "../text/inert.ts";
import { readPatch } from "../text/patch.ts";
import { some } from "../text/phrases.ts";
import type { Finding } from "./finding.ts";
import type { CommandRun } from "./test-results.ts";

/** The text of each line that a change adds to a file, by its number. */
export type AddedLines = Map<string, Map<number, string>>;

/** A line that only moved within its file does not count. */
export function addedLines(patch: string): AddedLines {
  const textOf = (line: string) => line.slice(1).trim();
  return new Map(
    readPatch(patch).map(({ path, runs }) => {
      const removed = new Set(runs.flatMap(({ kind, lines }) => (kind === "removed" ? lines.map(textOf) : [])));
      const added = runs
        .filter(({ kind }) => kind === "added")
        .flatMap(({ from, lines }) => lines.map((line, index) => [from + index, textOf(line)] as const));
      return [path, new Map(added.filter(([, text]) => !removed.has(text)))];
    }),
  );
}

const SUPPRESSION =
  /(?:\/\/|\/\*|#|<!--)\s*(?:@ts-(?:nocheck|ignore|expect-error)|(?:es|ox|style)lint-disable|biome-ignore|(?:ruff: |flake8: )?noqa|(?:type|pyright|mypy): ignore|(?:pylint|rubocop): ?disable|nolint|NOLINT|nosec|shellcheck disable|pragma: no cover|(?:c8|v8|istanbul) ignore)[\w-]*|^#!?\[allow\([^)]*\)\]|@SuppressWarnings/;
const WORKFLOW = /^\.github\/workflows\/|^\.gitlab-ci\.yml$|^\.circleci\//;
const IGNORED_FAILURE =
  /\b(?:continue-on-error|allow_failure): *true|\|\| *(?:true|exit 0)\b|\bif: *(?:\$\{\{ *)?false/;

/** Finds new comments and settings that tell a checker to look away. */
export function judgeSuppressions(added: AddedLines): Finding[] {
  return [...added].flatMap(([file, lines]) => {
    if (/\.(?:md|mdx|rst|txt)$/.test(file)) return [];
    const pattern = WORKFLOW.test(file) ? IGNORED_FAILURE : SUPPRESSION;
    const found = [...lines].flatMap(([number, text]) => {
      const mark = pattern.exec(text)?.[0].replace(/^(?:\/\/|\/\*|#(?![![])|<!--)\s*/, "");
      return mark ? `\`${oneLine(mark, 60)}\` on line ${number}` : [];
    });
    return found.length > 0
      ? { kind: "suppressed" as const, file, test: null, message: `adds ${some(found, 3)} of ${file}` }
      : [];
  });
}

/** Finds added lines of source that no test ran, in the files that were measured. */
export function judgeUnexecuted(added: AddedLines, runs: readonly CommandRun[], commit: string): Finding[] {
  return [...added].flatMap(([file, lines]) => {
    const measured = runs.flatMap(({ report }) =>
      report && Object.hasOwn(report.unexecuted, file) ? new Set(report.unexecuted[file]) : [],
    );
    const isCode = (text: string) => /\w/.test(text) && !/^(?:\/\/|\/?\*)/.test(text);
    const missed = [...lines].flatMap(([number, text]) =>
      isCode(text) && measured.every((each) => each.has(number)) ? number : [],
    );
    if (measured.length === 0 || missed.length === 0) return [];
    const message = `has line${missed.length > 1 ? "s" : ""} ${some(rangesOf(missed), 6)} of ${file}, which no test runs`;
    const own = missed.map((number): [number, string] => [number, lines.get(number) ?? ""]);
    return { kind: "not-executed" as const, file, test: null, message, lines: own, commit };
  });
}

/** 3, 4, 5, 9 gives "3-5" and "9". */
function rangesOf(numbers: number[]): string[] {
  const ranges: { first: number; last: number }[] = [];
  for (const number of numbers) {
    const open = ranges.at(-1);
    if (open?.last === number - 1) open.last = number;
    else ranges.push({ first: number, last: number });
  }
  return ranges.map(({ first, last }) => (first === last ? `${first}` : `${first}-${last}`));
}
