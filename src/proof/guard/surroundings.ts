import { readBody } from "./body.ts";
import type { Block } from "./languages/language.ts";
import { Source } from "./source.ts";
import { languageOf } from "./test-files.ts";

const IMPORT = /^(?:import\b|from \S+ import\b|(?:const|let|var) [^=;]{1,500}= *require\()/gm;

/** A print that is the same whether or not its code is async. */
export const withoutAsync = (print: string): string => print.replace(/\b(?:async|await) /g, "");

/** Whether the data, helpers and hooks that stand around a file's tests are as they were. They can loosen any of them. */
export function keepsSurroundings(path: string, old: string, now: string): boolean {
  return withoutAsync(surroundingsIn(path, old)) === withoutAsync(surroundingsIn(path, now));
}

type Range = [start: number, end: number];

/** All but the cases, the groups' headings and the imports. */
function surroundingsIn(path: string, text: string): string {
  const language = languageOf(path);
  if (!language) return text;
  const source = new Source(text, language.syntax);
  const imports = [...source.code.matchAll(IMPORT)].map(({ index }): Range => [index, source.endOfStatement(index)]);
  const leftOut = [...language.blocks(source).flatMap((block) => ownRanges(source, block)), ...imports];
  const ranges: Range[] = [];
  let from = 0;
  for (const [start, end] of leftOut.sort(([a], [b]) => a - b)) {
    if (start > from) ranges.push([from, start]);
    from = Math.max(from, end);
  }
  return readBody(source, [...ranges, [from, text.length]]).print;
}

/** A whole case, or a group's heading without its table. */
function ownRanges(source: Source, { kind, start, body, end, table = [start, start] }: Block): Range[] {
  if (kind === "case") return [[start, end]];
  const opening = source.at(body, /[^{\n]{0,200}\{/y)?.[0] ?? "";
  return [
    [start, table[0]],
    [table[1], body + opening.length],
  ];
}
