import type { Token } from "./sentences.ts";

export type Act = "remove" | "skip" | "move" | "edit";

/** What a sentence asks to have done with something that it names. */
export interface Request {
  act: Act;
  /** Null if the act is on the thing itself. In "remove the slow tests from x", it is "the slow tests from". */
  part: Token[] | null;
}

const anyOf = (words: string) => new RegExp(`^(?:${words.trim().split(/\s+/).join("|")})$`);
const verbs = (stems: string) => new RegExp(`^(?:${stems.trim().split(/\s+/).join("|")})(?:e|es|s|ed|ing)?$`);

const ACTS: [Act, RegExp][] = [
  [
    "remove",
    verbs("remov removal delet deletion dropp? retir discard eliminat prun rid rm replac rewrit rewritten gone"),
  ],
  ["skip", verbs("skipp? disabl ignor quarantin xfail exclud deselect")],
  ["move", verbs("mov renam relocat")],
  [
    "edit",
    verbs(`edit updat chang modify modifi add creat writ sett? switch extend adjust amend configur fix bump rais lower
      increas decreas append register enabl migrat convert regenerat point wir refactor simplify put`),
  ],
];

/** After one of these, a name is no longer the object of the verb before it. */
const BREAK =
  anyOf(`that which so because since when while until unless if but except than like as per see according using
  following based against keep keeps keeping kept leave leaves leaving preserve preserving retain ensure ensuring verify
  confirm make makes run runs running read reads use uses pass passes passing satisfy match matches described defined
  listed shown specified covered tested beside alongside`);
const PREPOSITION = anyOf("from in inside within of to into for with by on at under");
const NEGATION = anyOf("not never no nor neither without avoid cannot nothing none forbidden instead rather \\w+n't");
/** A negation that states a fact, as in "it is not used, so delete it", and forbids nothing. */
const STATEMENT = /^(?:is|are|was|were|does|has|have)(?: not|n't| no)$|^no longer$/;
/** After a name, these make it the subject of a clause of its own. */
const PREDICATE = anyOf(
  "is are must should shall will can may still stays? remains? pass(?:es)? succeeds covers shows fails has needs?",
);
const FILLER = anyOf(
  ": , \\( - – — \\| file tests? case script target be been to now also then and so obsolete outdated redundant",
);

const actOf = (word: string) => ACTS.find(([, pattern]) => pattern.test(word))?.[0];

/** Reads what a sentence asks for the name that stands at `tokens[start..end)`. In doubt, it asks for nothing. */
export function requestFor(tokens: Token[], start: number, end: number): Request | null {
  const words = tokens.map(({ word }) => word);
  const isSubject = PREDICATE.test(words[end] ?? "");
  for (let at = start - 1; at >= 0 && !isSubject; at--) {
    const act = actAt(words, at, end);
    if (!act && (BREAK.test(words[at] ?? "") || NEGATION.test(words[at] ?? ""))) return null;
    if (!act) continue;
    if (isNegated(words, at)) return null;
    const between = tokens.slice(words[at + 1] === "of" ? at + 2 : at + 1, start);
    const isOwner = tokens[end - 1]?.text.endsWith("'s") || words[end] === "'s";
    return { act, part: isOwner ? between : partOf(between) };
  }
  return isNegated(words, start) ? null : requestAfter(tokens, end, PREPOSITION.test(words[start - 1] ?? ""));
}

/** The act of the verb at `at`, on a name that ends at `end`. */
function actAt(words: string[], at: number, end: number): Act | undefined {
  const word = words[at] ?? "";
  if (word === "mark") return actOf(words[words.indexOf("as", end) + 1] ?? "");
  if (word === "make") return /^(?:run|use|call)$/.test(words[end] ?? "") ? "edit" : undefined;
  // "the skipped test" describes, and does not ask.
  const describes =
    word.endsWith("ed") && words.slice(Math.max(0, at - 3), at).some((each) => /^(?:the|an?)$/.test(each));
  return describes ? undefined : actOf(word);
}

/** Reads the words between a verb and a name: do they ask for a part of the thing, or for all of it? */
function partOf(between: Token[]): Token[] | null {
  const last = between.slice(between.findLastIndex(({ word }) => word === "and") + 1);
  const isItem = last.length > 0 || !between.some(({ word }) => /^(?:from|in|to)$/.test(word));
  const object = isItem ? last : between;
  // "the test file for the old API (x)" says what x is.
  const isGloss =
    /^[,:(]$/.test(object.at(-1)?.word ?? "") &&
    headOf(object).some(({ word }) => /^(?:tests?|files?)$/.test(word)) &&
    !object.some(({ word }) => /^(?:from|in)$/.test(word));
  return !isGloss && object.some(({ word }) => PREPOSITION.test(word)) ? object : null;
}

/** "x is deleted", "x (delete)", "x: remove the slow tests", "in x, remove the slow tests". */
function requestAfter(tokens: Token[], end: number, isPlace: boolean): Request | null {
  const at = tokens.findIndex(
    ({ word }, index) => index >= end && !FILLER.test(word) && !PREDICATE.test(word) && word !== "as",
  );
  const word = tokens[at]?.word ?? "";
  const act = actOf(word);
  if (!act || /[^s]s$/.test(word)) return null;
  const rest = tokens.slice(at + 1);
  const isWhole = /ed$|^gone$/.test(word) || /^(?:it|them|this)$/.test(rest[0]?.word ?? "it");
  return { act, part: isWhole && !isPlace ? null : rest };
}

function isNegated(words: string[], verb: number): boolean {
  let pastComma = false;
  for (let at = verb - 1; at >= 0; at--) {
    const word = words[at] ?? "";
    if (/^(?:so|but|then)$/.test(word)) return false;
    pastComma ||= word === "," || word === ":" || word === "and";
    if (!NEGATION.test(word)) continue;
    const phrases = [word, `${words[at - 1]} ${word}`, `${word} ${words[at + 1]}`];
    const isAside = /^(?:instead|rather)$/.test(word) || phrases.some((phrase) => STATEMENT.test(phrase));
    if (!pastComma || !isAside) return true;
  }
  return false;
}

/** Whether a sentence asks for this act at all, on whatever it may be. */
export function asksTo(act: Act, tokens: Token[]): boolean {
  const words = tokens.map(({ word }) => word);
  return words.some((word, at) => actOf(word) === act && !isNegated(words, at));
}

/** What a part is about, up to its first preposition: "the slow tests" in "the slow tests of the parser in". */
export function headOf(part: Token[]): Token[] {
  const end = part.findIndex(({ word }) => PREPOSITION.test(word));
  return end === -1 ? part : part.slice(0, end);
}
