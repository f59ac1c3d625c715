import { DOUBLE_QUOTED, HASH_COMMENT, SINGLE_QUOTED, type Source } from "../source.ts";
import { type Block, type Language, skipBy, TEST_FOLDER } from "./language.ts";

const TRIPLE_QUOTED = /(?<triple>"""|''')[\s\S]*?(?:(?<!\\)\k<triple>|$)/;
const DECLARATION = /^([ \t]*)(?:(@)|(?:async +)?(def|class) +([\p{L}\p{N}_]+))/gmu;
/** A class whose tests run: by its name, by what it inherits, or as a part of another. */
const COLLECTED = /Test|Mixin|Base|Contract|\((?!object\)|\))/;

function blocks(source: Source): Block[] {
  const found: Block[] = [];
  let decorated: number | undefined;
  let unseenUntil = 0;
  for (const { 0: head, 1: indent = "", 2: at, 3: keyword, 4: name = "", index } of source.code.matchAll(DECLARATION)) {
    if (index < unseenUntil) continue;
    decorated ??= index;
    if (at) continue;
    const start = decorated;
    decorated = undefined;
    const body = bodyAfter(source, index + head.length);
    const end = source.endOfIndented(index, indent.length);
    const kind = kindOf(keyword, name, source.code.slice(index, body));
    if (kind !== "group") unseenUntil = end;
    if (!kind) continue;
    const skip = skipBy(
      source.code.slice(start, index),
      /@[\w.]*\bskip\b/,
      /(?:@[\w.]*|\bmark\.)(?:skip|xfail|expectedFailure)/,
    );
    found.push({ kind, name, start, body, end, table: [start, index], skip });
  }
  markShadowed(source, found);
  return found;
}

/** A second definition of a name, at the top of the file or in the same class, replaces the first. That never runs. */
function markShadowed(source: Source, blocks: Block[]): void {
  const defined = new Map<string, Block>();
  let group: Block | undefined;
  for (const block of blocks) {
    const isAtTop = /\S/.test(source.code.charAt(block.start));
    if (isAtTop || (group && group.end <= block.start)) group = undefined;
    const key = `${group?.start} ${block.name}`;
    const earlier = defined.get(key);
    if (earlier && (isAtTop || group)) earlier.skip = "outright";
    if (isAtTop || group) defined.set(key, block);
    if (block.kind === "group") group = block;
  }
}

function bodyAfter(source: Source, afterName: number): number {
  const signature = source.code[afterName] === "(" ? source.pastBracket(afterName) : afterName;
  return signature + (source.at(signature, /[^:\n]*:/y)?.[0].length ?? 0);
}

function kindOf(keyword: string | undefined, name: string, heading: string): Block["kind"] | null {
  if (keyword === "def") return name.startsWith("test") ? "case" : null;
  return COLLECTED.test(heading) ? "group" : null;
}

export const python: Language = {
  extension: /\.py$/,
  syntax: { comments: [HASH_COMMENT], strings: [TRIPLE_QUOTED, DOUBLE_QUOTED, SINGLE_QUOTED] },
  testPath: /(?:^|\/)(?:test_[^/]*|tests?|[^/]*_test)\.py$/,
  mayHoldTests: new RegExp(`${TEST_FOLDER.source}|(?:^|/)(?:test[^/]*|[^/]*_tests)\\.py$`),
  blocks,
  skipCall: /\b(?:pytest\.(?:skip|xfail|importorskip)|self\.skipTest)\(|\braise [\w.]*SkipTest\b|\b__test__ = False/g,
  skipsFile: ({ code }) =>
    skipBy(
      code,
      /^(?:pytestmark\b[^@]{0,200}?\.skip\b|pytest\.skip\(|raise [\w.]*SkipTest\b|__test__ = False|(?:sys\.)?exit\(0?\)\s*\S)/m,
      /^pytestmark\b[^@]{0,200}?\.(?:skipif|xfail)\b|^(?:\w+ = )?pytest\.importorskip\(|allow_module_level/m,
    ),
};
