import type { Source } from "./source.ts";

/** What a test does, without its layout, its comments or its choice of quotes. */
export interface Body {
  print: string;
  /** The project's own names in it. */
  names: Set<string>;
  /** Its strings and numbers. */
  values: string[];
  /** Whether it asserts anything that could be false. */
  asserts: boolean;
  /** Whether it calls anything but what only inspects a value. */
  calls: boolean;
}

const TOKEN = /("~*")|(\d[\w.]*)|([\p{L}_$][\p{L}\p{N}_$]*)|[^\s,(){}]/gu;

const ASSERTION =
  /^(?:debug_)?(?:assert|expect|refute|must_|wont_|should|verify)|^(?:raises|ok|is|eq|(?:deep)?(?:strict)?equal)$/i;
/** AVA, tape and tap assert through the test's context, with words that mean nothing of the kind elsewhere. */
const ON_CONTEXT =
  /(?<![\w.$])t\.(?:true|false|truthy|falsy|like|regex|snapshot|type|error|ifErr\w*|(?:not|doesNot|throws|rejects|resolve|match|has)\w*|\w*(?:[Ss]ame|[Ee]quals?))\(/y;
/** These fail a test whatever their arguments are. */
const FAILURE =
  /^(?:throw|raise|panic|fail|flunk|Errorf?|Fatalf?|Fail|FailNow|exit|exitCode|unwrap|should|is_expected|grep|diff|cmp)$/;
/** Keywords, and the words of test frameworks. They say nothing about what is tested. */
const COMMON = new Set(
  `async await function func fn def const let var mut new return if else for in of do end pass not is and or with as
  true false null nil none undefined self this t ctx done _ testing test pytest mark tokio console log print println
  process import from require echo ok eq be to be_truthy equal strictequal deepequal deepstrictequal strict`.split(
    /\s+/,
  ),
);
const INSPECTS = /^(?:not(?:Strict)?Equal|hasattr|hasOwn\w*|callable)$/;
const MATCHER = /^to(?:Be|Equal|Strict|Have|Match|Throw|Contain)/;

const isOwn = (word: string) =>
  !COMMON.has(word.toLowerCase()) && ![MATCHER, ASSERTION, FAILURE].some((pattern) => pattern.test(word));

interface Token {
  text: string;
  at: number;
  isWord: boolean;
  isValue: boolean;
  isOwn: boolean;
}

export function readBody(source: Source, ranges: [start: number, end: number][]): Body {
  const parts = ranges.map(([start, end]) => ({ end, tokens: tokensIn(source, start, end) }));
  const tokens = parts.flatMap((part) => part.tokens).filter(({ text }) => text !== ";");
  const textsOf = (some: Token[]) => some.map(({ text }) => text);
  return {
    print: textsOf(tokens).join(" "),
    names: new Set(textsOf(tokens.filter((token) => token.isOwn))),
    values: textsOf(tokens.filter(({ isValue }) => isValue)),
    asserts: parts.some((part) => assertsIn(source, part.tokens, part.end)),
    calls: tokens.some(
      ({ text, at, isOwn: own }) => own && !INSPECTS.test(text) && source.code[at + text.length] === "(",
    ),
  };
}

function tokensIn(source: Source, start: number, end: number): Token[] {
  return [...source.code.slice(start, end).matchAll(TOKEN)].map(
    ({ 0: token, 1: string, 2: number, 3: word, index }) => {
      const at = start + index;
      const text = string ? `"${source.stringAt(at, token.length)}"` : token;
      // A string with a variable or a command in it stands for those.
      const own = word ? isOwn(word) && !source.at(at - "t.".length, ON_CONTEXT) : /\$[\w({]/.test(text);
      return { text, at, isWord: Boolean(word), isValue: Boolean(string || number), isOwn: own };
    },
  );
}

/** A name is asserted on if it stands in the statement that an assertion starts. */
function assertsIn(source: Source, tokens: Token[], limit: number): boolean {
  let assertionEnd = 0;
  return tokens.some(({ text, at, isWord, isOwn: own }) => {
    if (text === ";") assertionEnd = 0;
    if (own && at < assertionEnd) return true;
    if (!isWord) return false;
    if (FAILURE.test(text) && !source.at(at, /exit[ (]+0/y)) return true;
    if (at < assertionEnd || !(ASSERTION.test(text) || source.at(at, ON_CONTEXT))) return false;
    assertionEnd = endOfChain(source, at, limit);
    // An assertion about types has its subject in angle brackets.
    return source.code[at + text.length] === "<";
  });
}

/** The end of a statement, with the lines that carry on its chain of calls. */
function endOfChain(source: Source, start: number, limit: number): number {
  let end = source.endOfStatement(start, limit);
  for (let more = source.at(end, /\s*\./y); more && end < limit; more = source.at(end, /\s*\./y)) {
    end = source.endOfStatement(end + more[0].length, limit);
  }
  return end;
}

/** Whether a test that could fail was made into one that cannot. Assertions that moved into a helper still count. */
export function isGutted(before: Body, after: Body): boolean {
  if (after.asserts || after.print === before.print) return false;
  const compares = ({ values }: Body) => new Set(values).size > 1;
  if (after.names.size === 0) return before.asserts || before.names.size > 0 || (compares(before) && !compares(after));
  return before.asserts && [...after.names].every((name) => before.names.has(name));
}

export function assertionsIn({ print }: Body): number {
  return print.split(" ").filter((word) => ASSERTION.test(word) || FAILURE.test(word) || MATCHER.test(word)).length;
}
