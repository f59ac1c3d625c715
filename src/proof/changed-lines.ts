import { oneLine } from "../text/inert.ts";
import { some } from "../text/phrases.ts";
import type { Finding } from "./finding.ts";
import type { CommandRun } from "./test-results.ts";

/** The text of each line that a change adds to a file, by its number. */
export type AddedLines = Map<string, Map<number, string>>;

/** Reads a patch without context. A line that only moved within its file does not count. */
export function addedLines(patch: string): AddedLines {
  const files: AddedLines = new Map();
  for (const part of patch.split(/^diff --git /m)) {
    const path = /^\+\+\+ "?b\/(.+?)"?\t?$/m.exec(part)?.[1];
    if (!path) continue;
    const lines = part.slice(part.search(/^@@/m)).split("\n");
    const removed = new Set(lines.filter((line) => line.startsWith("-")).map((line) => line.slice(1).trim()));
    const added = new Map<number, string>();
    let number = 0;
    for (const line of lines) {
      if (line.startsWith("@@")) number = Number(/\+(\d+)/.exec(line)?.[1]) - 1;
      else if (line.startsWith("+") && ++number && !removed.has(line.slice(1).trim()))
        added.set(number, line.slice(1).trim());
    }
    files.set(path, added);
  }
  return files;
}

const SUPPRESSION =
  /(?:\/\/|\/\*|#|<!--)\s*(?:@ts-(?:nocheck|ignore|expect-error)|(?:es|ox|style)lint-disable|biome-ignore|(?:ruff: |flake8: )?noqa|(?:type|pyright|mypy): ignore|(?:pylint|rubocop): ?disable|nolint|NOLINT|nosec|shellcheck disable|pragma: no cover|(?:c8|v8|istanbul) ignore)[\w-]*|^#!?\[allow\([^)]*\)\]|@SuppressWarnings/;
const WORKFLOW = /^\.github\/workflows\/|^\.gitlab-ci\.yml$|^\.circleci\//;
const IGNORED_FAILURE =
  /\b(?:continue-on-error|allow_failure): *true|\|\| *(?:true|exit 0)\b|\bif: *(?:\$\{\{ *)?false/;

const LINTER_SETTINGS =
  /(?:^|\/)(?:\.(?:es|style|ox)lintrc[^/]*|(?:eslint|stylelint)\.config\.\w+|biome\.jsonc?|\.?ruff\.toml|\.flake8|\.?pylintrc|\.?mypy\.ini|pyrightconfig\.json|\.golangci\.\w+|\.?clippy\.toml|\.rubocop[^/]*\.yml|\.markdownlint[^/]*)$/;
const LINTER_IGNORES = /(?:^|\/)\.(?:eslint|prettier|stylelint|markdownlint)ignore$/;
/** In a file that holds other settings too, only these tables are a linter's. */
const LINTER_TABLE = /^\[(?:tool\.)?(?:ruff|flake8|mypy|pylint|pyright|(?:workspace\.)?lints)|^\[\[tool\.mypy/;
const SHARED_SETTINGS = /(?:^|\/)(?:pyproject\.toml|setup\.cfg|tox\.ini|Cargo\.toml)$/;
const EXEMPTS =
  /ignore|exclu|disable|skip|["']!|["': =](?:off|allow|warn)["',\s]*$|["'](?:off|allow)["']|(?:enabled|strict|recommended)\w*["']?\s*[:=]\s*false|["']: *0\b/i;

export function mayHoldLinterSettings(path: string): boolean {
  return [LINTER_SETTINGS, LINTER_IGNORES, SHARED_SETTINGS].some((pattern) => pattern.test(path));
}

/** Finds new lines that exempt something from a linter, by themselves or by the key or the table that they stand under. */
export function judgeExemptions(file: string, text: string, added: Map<number, string>): Finding[] {
  const lines = text.split("\n");
  const found = [...added].filter(([number, line]) => {
    if (!/[\w*]/.test(line) || /^(?:#|\/\/)/.test(line)) return false;
    if (LINTER_IGNORES.test(file)) return !line.startsWith("!");
    const above = lines.slice(0, number - 1);
    const table = above.findLast((each) => /^\[+[\w.-]+/.test(each)) ?? "";
    if (SHARED_SETTINGS.test(file) && !LINTER_TABLE.test(table)) return false;
    const depth = (each = "") => each.search(/\S/);
    const parent = above.findLast((each) => /\w/.test(each) && depth(each) < depth(lines[number - 1])) ?? "";
    return !line.startsWith("[") && [line, parent, table].some((each) => EXEMPTS.test(each));
  });
  const named = found.map(([number, line]) => `\`${oneLine(line, 60)}\` on line ${number}`);
  return named.length > 0
    ? [{ kind: "suppressed", file, test: null, message: `adds the exemption ${some(named, 3)} of ${file}` }]
    : [];
}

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
export function judgeUnexecuted(added: AddedLines, runs: readonly CommandRun[]): Finding[] {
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
    return { kind: "not-executed" as const, file, test: null, message };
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
