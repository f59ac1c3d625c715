import { DOUBLE_QUOTED, SINGLE_QUOTED, SLASH_COMMENTS, type Source, STRING } from "../source.ts";
import { type Block, type Language, skipBy, TEST_FOLDER } from "./language.ts";

/** Templates may nest once, which is as far as tests go. */
const TEMPLATE = /`[^`\\$]*(?:(?:\\[\s\S]|\$\{[^`{}]*(?:`[^`]*`[^`{}]*){0,9}\}|\$)[^`\\$]*)*`?/;
/** A slash starts a pattern only where no value stands before it. */
const PATTERN = /\/(?<=(?:[(,=:[!&|?;]|=>|\breturn)\s{0,40}\/)(?:[^/\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*\]?)*\/?/;

const CALL =
  /(?<![\w$.]|function )(?:(?:t|Deno|QUnit)\.)?([xf]?)(test|it|specify|describe|suite|context)\b((?:\s*\.\s*\w+|\["~*"\])*)/g;
/** These take arguments of their own, and give back the function that declares the test. */
const CURRIED = /\.(?:each|for|skipIf|runIf|if|todoIf)$/;
const NOT_A_TEST = /\.(?:before|after|step|use|extend|configure|set|mock|slow|info)/;
const NAME = new RegExp(String.raw`\(\s*(?:(${STRING.source})\s*(?=[,)])|[^,;{}]{1,200}(?=,))`, "dy");

function blockAt(source: Source, call: RegExpExecArray): Block[] {
  const { 0: head, 1: prefix, 2: word = "", 3: chain = "", index: start } = call;
  let open = start + head.length;
  let modifiers = source.text
    .slice(open - chain.length, open)
    .replace(/\["?'?/g, ".")
    .replace(/[^\w.]/g, "");
  while (CURRIED.test(modifiers)) {
    const tagged = source.at(open, /"~*"/y)?.[0];
    open = tagged ? open + tagged.length : source.pastBracket(open);
    const more = source.at(open, /(?:\s*\.\w+)*/y)?.[0] ?? "";
    open += more.length;
    modifiers += more.replace(/\s/g, "") || ".";
  }
  open += source.at(open, /\s*/y)?.[0].length ?? 0;
  const named = source.at(open, NAME);
  if (!named || NOT_A_TEST.test(modifiers)) return [];
  const [body, end] = [open + named[0].length, source.pastBracket(open)];
  const literal = named.indices?.[1];
  // `test.skip(condition, "why")` declares nothing: it skips the test that it stands in.
  if (!literal && (body >= end || source.at(body, /,\s*"~*"\s*\)/y))) return [];
  const name = literal
    ? source.stringAt(literal[0], literal[1] - literal[0])
    : source.text.slice(open + 1, body).trim();
  const options = source.at(body, /,\s*\{[^{}]{0,300}/y)?.[0] ?? "";
  const marks = `${prefix}:${modifiers} ${options}`;
  const pending = source.at(body, /\)/y) !== null;
  return [
    {
      kind: /describe|suite|context/.test(word + modifiers) ? "group" : "case",
      name,
      start,
      body,
      end,
      table: [start + head.length, open],
      skip: pending
        ? "partly"
        : skipBy(
            marks,
            /^x|^\S*\.(?:skip|fixme|ignore)\b|\b(?:skip|ignore): *(?:true|")/,
            /^\S*\.(?:todo|skipIf|runIf|if|todoIf|fails?|failing)\b|[{,]\s*(?:skip|todo|fails|ignore)\b(?!: *false)/,
          ),
      focused: /^f|^\S*\.only\b|\bonly: *true/.test(marks),
    },
  ];
}

export const javascript: Language = {
  extension: /\.[cm]?[jt]sx?$/,
  syntax: { comments: SLASH_COMMENTS, strings: [DOUBLE_QUOTED, SINGLE_QUOTED, TEMPLATE, PATTERN] },
  testPath: /(?:^|[/._-])(?:test|spec|cy)\.\w+$|(?:^|\/)__tests__\//,
  mayHoldTests: new RegExp(`${TEST_FOLDER.source}|(?:^|/)(?:test-[^/]+|tests\\.\\w+)$`),
  blocks: (source) => [...source.code.matchAll(CALL)].flatMap((call) => blockAt(source, call)),
  skipCall: /(?<![\w$.])(?:(?:this|t|ctx|context|testInfo)\.(?:skip|todo)\((?!\d)|test\.(?:skip|fixme)\((?!\s*"))/g,
  skipsFile: ({ code }) =>
    skipBy(
      code,
      /^process\.exit\(0?\)[\s;]*[^\s;]|^test\.skip\(\)|\b(?:test|it|describe) = \w+\.skip\b|\bskip as (?:test|it)\b/m,
      /^test\.skip\([^"\n]{1,200}, *"~*"\)/m,
    ),
};
