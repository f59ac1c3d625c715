// Ways to break a line of code, found with no parser. One that does not compile fails a check, and so is never shown.
import type { AddedLines } from "./changed-lines.ts";
import { withTestsBlanked } from "./sides.ts";

/** A file with one line broken. */
export interface Mutant {
  file: string;
  line: number;
  /** The line as it was. */
  original: string;
  /** It reads on from "no test fails when". */
  how: string;
  /** The whole file. */
  text: string;
}

/** A line, and the same with its strings blanked and its comment cut off. */
interface Line {
  text: string;
  code: string;
}

interface Dialect {
  never(condition: string): string;
  /** A statement that does nothing. */
  nothing: string;
  comment: string;
}

const USUAL: Dialect = {
  never: (condition) => `false && (${condition})`,
  nothing: "",
  comment: "//.*|/\\*[^]*?(?:\\*/|$(?![^]))",
};
const DIALECTS: [files: RegExp, Partial<Dialect>][] = [
  [/\.py$/, { never: (condition) => `False and (${condition})`, nothing: "pass", comment: "#.*" }],
  [/\.(?:sh|bash|zsh)$|(?:^|\/)[^./]+$/, { never: () => "false", nothing: ":", comment: "(?<!\\S)#.*" }],
  [/\.(?:rb|exs?|cr|jl|[rR])$/, { comment: "#.*" }],
  [/\.(?:pl|pm)$/, { never: (condition) => `0 && (${condition})`, comment: "(?<!\\S)#.*" }],
  [/\.lua$/, { never: (condition) => `false and (${condition})`, comment: "--.*" }],
  [/\.[ch]$/, { never: (condition) => `0 && (${condition})`, nothing: ";" }],
];
const NOT_CODE =
  /\.(?:json\w?|ya?ml|toml|ini|cfg|lock|txt|csv|xml|svg|html?|s?css|snap|mod|sum|d\.ts)$|(?:^|\/)(?:\.[^/]*|[A-Z]\w*file)$/;
const STRINGS = String.raw`"""[^]*?"""|\'\'\'[^]*?\'\'\'|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\x60[^\x60]*\x60`;
const LONGEST_LINE = 300;

/** Each line's most telling mutant comes before any line's second, and the files take turns. */
export function mutantsOf(added: AddedLines, texts: Map<string, string>): Mutant[] {
  const ranked = [...added].flatMap(([file, numbers]) => {
    const text = texts.get(file);
    const byLine = text === undefined || NOT_CODE.test(file) ? [] : mutantsByLine(file, text, [...numbers.keys()]);
    return byLine.flatMap((mutants, place) => mutants.map((mutant, rank) => ({ mutant, place, rank })));
  });
  return ranked.sort((a, b) => a.rank - b.rank || a.place - b.place).map(({ mutant }) => mutant);
}

function mutantsByLine(file: string, text: string, numbers: number[]): Mutant[][] {
  const dialect = { ...USUAL, ...DIALECTS.find(([files]) => files.test(file))?.[1] };
  const blanked = withTestsBlanked(file, text).replace(
    new RegExp(`(${STRINGS})|${dialect.comment}`, "g"),
    (found, string) => found.replace(/[^\r\n]/g, string ? "_" : " "),
  );
  const [texts, codes] = [text.split("\n"), blanked.split("\n").map((code) => code.trimEnd())];
  const mutate = (line: number): Mutant[] => {
    const at = { text: texts[line - 1] ?? "", code: codes[line - 1] ?? "" };
    if (at.text.length > LONGEST_LINE) return [];
    const isAlone = standsAlone(codes[line - 2] ?? "", codes[line] ?? "");
    return waysToBreak(at, dialect, isAlone).map(([how, broken]) => ({
      ...{ file, line, how, original: at.text.trim() },
      get text() {
        return texts.with(line - 1, broken).join("\n");
      },
    }));
  };
  return numbers.map(mutate).filter((mutants) => mutants.length > 0);
}

type Span = [from: number, to: number];

function waysToBreak(line: Line, dialect: Dialect, isAlone: boolean): [how: string, text: string][] {
  const { text, code } = line;
  const replaced = ([from, to]: Span, by: string) => text.slice(0, from) + by + text.slice(to);
  const ways: [string, string][] = [];
  const condition = conditionIn(code);
  if (condition)
    ways.push(["its condition is never true", replaced(condition, dialect.never(text.slice(...condition)))]);
  for (const clause of clausesIn(code, condition ?? spanOf(code, /\breturn +(.+?);?$/d)))
    ways.push([`it loses \`${text.slice(...clause).trim()}\``, replaced(clause, "")]);
  const answer = spanOf(code, /\breturn +(true|false) *(?:[;}]|$| if )/di);
  const opposite = answer && OPPOSITES[text.slice(...answer)];
  if (answer && opposite) ways.push([`it returns ${opposite}`, replaced(answer, opposite)]);
  if (isAlone && !condition && isStatement(code))
    ways.push(["it is left out", replaced([code.search(/\S/), code.length], dialect.nothing)]);
  return ways;
}

const OPPOSITES: Record<string, string> = { true: "false", false: "true", True: "False", False: "True" };

function spanOf(code: string, pattern: RegExp): Span | undefined {
  return pattern.exec(code)?.indices?.[1];
}

/** The depth of brackets after each character. */
function depthsOf(code: string): number[] {
  let depth = 0;
  return code.split("").map((character) => {
    depth += Number("([{".includes(character)) - Number(")]}".includes(character));
    return depth;
  });
}

function isBalanced(code: string): boolean {
  const depths = depthsOf(code);
  return depths.at(-1) === 0 && depths.every((depth) => depth >= 0);
}

/** What an `if` tests, where all of that is on this line. */
function conditionIn(code: string): Span | undefined {
  const start = /(?<![\w.#$])(?:el|els|else)?if\b *(?!let\b)(?=[^\s:])/.exec(code);
  if (!start) return undefined;
  const from = start.index + start[0].length;
  const rest = code.slice(from);
  const close = depthsOf(rest).indexOf(0);
  if (rest.startsWith("(") && close > 0 && !/^ *(?:[&|=!<>*/.]|(?:and|or|is|in|not)\b)/.test(rest.slice(close + 1)))
    return [from + 1, from + close];
  // Go may run a statement first.
  const span = spanOf(rest, /^(?:[^;]*; +(?=.*\{$))?(.+?)(?: *\{.*|:(?: .*)?|;? +(?:then|do)\b.*)?$/d);
  return span && isBalanced(rest.slice(...span)) ? [from + span[0], from + span[1]] : undefined;
}

/** The last and the first clause of `a && b` or `a or b`, each with the word that joins it. */
function clausesIn(code: string, span: Span | undefined): Span[] {
  const expression = span ? code.slice(...span) : "";
  if (!span || !isBalanced(expression)) return [];
  const depths = depthsOf(expression);
  const joints = [...expression.matchAll(/ (?:&&|\|\||and|or) /g)].filter(({ index }) => depths[index] === 0);
  const [first, last] = [joints[0], joints.at(-1)];
  if (!first || !last) return [];
  return [
    [span[0] + last.index, span[1]],
    [span[0], span[0] + first.index + first[0].length],
  ];
}

/** A whole call or assignment. A declaration is none, since nothing would compile without it. */
function isStatement(code: string): boolean {
  const begins =
    /^\s*(?:await )?(?!(?:for|while|switch|return|import|assert)\b)[\w$@][\w$.:>[\]-]*!?(?:\(| *[-+*/|&?]{0,2}=(?![=>])|\+\+|--)/;
  return begins.test(code) && isBalanced(code) && !/[,:{}\\=&|+-]$/.test(code.replace(/(?:\+\+|--)$/, ""));
}

/** Whether a line between these two is no part of a longer expression. */
function standsAlone(previous: string, next: string): boolean {
  return !/(?:[,([=\\&|+?]|=>)$/.test(previous) && !/^\s*[.?:)\]&|+]/.test(next);
}
