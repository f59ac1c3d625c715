import { posix } from "node:path";
import { type Body, readBody } from "./body.ts";
import type { Block } from "./languages/language.ts";
import { Source } from "./source.ts";
import { isOnTestsSide, languageOf } from "./test-files.ts";

/** A `require` counts only if nothing of it is called. */
const IMPORT =
  /^(?:import\b(?![.(])|from \S+ import\b|(?:const|let|var) [^=;]{1,500}= *require\("~*"\)(?:\.\w+)*;?[ \t\r]*$)/gm;
/** Such as "use strict", or a docstring. */
const LONE_STRING = /^"~*";?[ \t\r]*$/gm;
const SPELLING_OF_MODULE = /^node:|(?:\/index)?(?:\.[cm]?[jt]sx?)?\/?$/g;
const DECLARATION = /^(?:(?:async )?function|(const|let|var)) (\w+)/gm;

/** A print that is the same whether or not its code is async. */
export const withoutAsync = (print: string): string => print.replace(/\b(?:async|await) /g, "");

/** Whether the data, helpers and hooks that stand around a file's tests are as they were. They can loosen any of them. */
export function keepsSurroundings(path: string, old: string, now: string): boolean {
  const language = languageOf(path);
  if (!language) return old === now;
  const read = (text: string): Version => {
    const source = new Source(text, language.syntax);
    return { source, blocks: language.blocks(source) };
  };
  const [was, is] = [read(old), read(now)];
  return withoutAsync(surroundingsIn(was, is)) === withoutAsync(surroundingsIn(is, was));
}

/** Whether a file names its modules in strings, and names no new one, unless one of its old ones is among the files that are `gone`. */
export function importsNothingNew(path: string, old: string, now: string, gone: string[] = []): boolean {
  const language = languageOf(path);
  if (!language) return false;
  const [was = [], is = []] = [old, now].map((text) => {
    const source = new Source(text, language.syntax);
    return readBody(source, statementsIn(source, IMPORT)).values.map((name) =>
      name.slice(1, -1).replace(SPELLING_OF_MODULE, ""),
    );
  });
  const pathOf = (name: string) => (name.startsWith(".") ? posix.join(path, "..", name) : null);
  const hasLostOne = was.some((name) => gone.some((file) => file.replace(SPELLING_OF_MODULE, "") === pathOf(name)));
  const isSource = (name: string) => pathOf(name) !== null && !isOnTestsSide(`${pathOf(name)}.js`);
  return is.length > 0 && is.every((name) => was.includes(name) || (hasLostOne && isSource(name)));
}

type Range = [start: number, end: number];

function statementsIn(source: Source, pattern: RegExp): Range[] {
  return [...source.code.matchAll(pattern)].map(({ index }) => [index, source.endOfStatement(index)]);
}

interface Version {
  source: Source;
  blocks: Block[];
}

/** All but the cases, the groups' headings, the imports, and what no test of both versions can use. */
function surroundingsIn({ source, blocks }: Version, other: Version): string {
  const loading = [IMPORT, LONE_STRING].flatMap((pattern) => statementsIn(source, pattern));
  const shared = new Set(other.blocks.map(({ name }) => name));
  const own = blocks.flatMap((block, position): Range[] => {
    const holdsOthers = block.kind === "group" || (blocks[position + 1]?.start ?? block.end) < block.end;
    return holdsOthers && shared.has(block.name) ? headingOf(source, block) : [[block.start, block.end]];
  });
  return allBut(source, [...own, ...loading, ...declarationsUnknownTo(other.source, source)]).print;
}

/** The strings and numbers that a file has gained outside its cases' bodies, as the rows of a new table are. */
export function newRowValues(path: string, old: string, now: string): Set<string> {
  const language = languageOf(path);
  if (!language) return new Set();
  const [was = [], is = []] = [old, now].map((text) => {
    const source = new Source(text, language.syntax);
    const cases = language.blocks(source).filter(({ kind }) => kind !== "group");
    return allBut(source, [...cases.map(({ body, end }): Range => [body, end]), ...unusedIn(source)]).values;
  });
  const known = new Set(was);
  return new Set(is.filter((value) => !known.has(value)));
}

/** The variables that are named only where they are set. */
function unusedIn(source: Source): Range[] {
  const counts = new Map<string, number>();
  for (const word of source.code.match(/\w+/g) ?? []) counts.set(word, (counts.get(word) ?? 0) + 1);
  return [...source.code.matchAll(/(\w+) *= *[[({]/g)].flatMap(({ 1: name = "", index }): Range[] =>
    counts.get(name) === 1 ? [[index, source.endOfStatement(index)]] : [],
  );
}

function allBut(source: Source, leftOut: Range[]): Body {
  const ranges: Range[] = [];
  let from = 0;
  for (const [start, end] of leftOut.sort(([a], [b]) => a - b)) {
    if (start > from) ranges.push([from, start]);
    from = Math.max(from, end);
  }
  return readBody(source, [...ranges, [from, source.text.length]]);
}

/** The functions and variables whose names the other version never uses. One that calls something may set up a mock. */
function declarationsUnknownTo(other: Source, source: Source): Range[] {
  const used = new Set(other.code.match(/\w+/g));
  return [...source.code.matchAll(DECLARATION)].flatMap(({ 1: variable, 2: name = "", index }): Range[] => {
    const end = source.endOfIndented(index, 0);
    const [atLoad = ""] = source.code.slice(index, end).split(/=>|\bfunction\b/);
    return used.has(name) || (variable && /\w\(/.test(atLoad)) ? [] : [[index, end]];
  });
}

/** Without its table. */
function headingOf(source: Source, { start, body, table = [start, start] }: Block): Range[] {
  const opening = source.at(body, /[^{\n]{0,200}\{/y)?.[0] ?? "";
  return [
    [start, table[0]],
    [table[1], body + opening.length],
  ];
}
