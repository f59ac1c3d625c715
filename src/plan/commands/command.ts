import { isWellFormed, joinStages, type Stage, stagesOf } from "../../text/shell.ts";
import type { Command, Expectation } from "../plan.ts";
import { type Outcome, readOutcome } from "./outcome.ts";
import { couldBeProgram, FILTERS, INTERPRETERS, isNeverRun, isProgram, isSearch, printsCount } from "./programs.ts";

const MAX_CHARS = 4000;
const SPAN = /^(`{1,3})(?!`)(.+?)(?<!`)\1(?!`)(.*)$/;
const PLACEHOLDER = /<[a-z][^<>]{0,60}(?<! )>|\{\{|…|(?:^| )\.\.\.(?: |$)|\bpath\/to\/|\bYOUR_| \[[a-z-]+\](?: |$)/i;
const PLACE =
  /\(?\b(?:run |when run )?(?:in|from|inside|within) (?:the )?(?:`([^`]+)`|([\w./-]+\/)(?![\w.-]+\w)|(repo(?:sitory)? root|project root))(?: directory| folder)?\)?/;

/** Reads a test or checkpoint item as a command, when that is beyond doubt. */
export function readCommand(text: string): Command | null {
  const [, , code, rest = ""] = (text.length <= MAX_CHARS && SPAN.exec(text)) || [];
  if (!code) return null;
  const [place = "", quoted, plain] = PLACE.exec(rest) ?? [];
  const directory = quoted ?? plain;
  const command = commandFrom(code, rest.replace(place, " "));
  if (!command || directory === undefined || /^\.\/?$/.test(directory)) return command;
  const folder = directory.replace(/^\.\/|\/$/g, "");
  const isFolder = directory.endsWith("/") || !/\.\w+$/.test(directory);
  const isInside = /^[\p{L}\p{N}_.@][\p{L}\p{N}_.@/ -]*$/u.test(folder) && !folder.split("/").includes("..");
  // In "`rg old src/` finds nothing in `src/`", the folder is what is searched, and not where.
  const isArgument = stagesOf(command.run).some(
    (stage) =>
      (isSearch(stage) || stage.words[0] === "cd") && stage.words.some((word) => `${word}/`.startsWith(`${folder}/`)),
  );
  return isFolder && isInside && !isArgument ? { ...command, directory: folder } : null;
}

/** A command line, and the words that say what it should do. */
export function commandFrom(code: string, words: string): Command | null {
  if (code.length > MAX_CHARS || words.length > 200 || PLACEHOLDER.test(code)) return null;
  const line = code.trim().replace(/^\$ /, "");
  const outcome = readOutcome(words);
  const written = stagesOf(line);
  if (!outcome || !isWellFormed(line) || written.some(isNeverRun) || written.some(hidesFailure)) return null;
  const isShown = (stage: Stage) => outcome.says === "exits" || stage.words.some((word) => /^--?[a-z]/.test(word));
  if (!written.every((stage) => isProgram(stage) || (couldBeProgram(stage) && isShown(stage)))) return null;
  if (written.some(readsNothing) || written.some(cannotMatch) || written.some(leavesWorktree)) return null;

  const stages = withoutPagers(written);
  if (stages.length < written.length && ((outcome.says === "number" && outcome.count > 0) || /\)$/.test(line)))
    return null;
  const last = stages.at(-1);
  const expect = last && expectationOf(outcome, last);
  return expect ? { run: stages.length < written.length ? joinStages(stages) : line, expect } : null;
}

/** `a; b`, `a &` and `a || true` succeed whatever became of `a`. */
function hidesFailure({ after, words: [program = ""] }: Stage): boolean {
  return after === ";" || after === "&" || (after === "||" && /^(?:true|:|echo|printf)$/.test(program));
}

/** `cd /home/ada/project` would check its author's copy, and not the tree that lands. */
function leavesWorktree({ words: [program, folder = ""] }: Stage): boolean {
  return program === "cd" && /^(?:\/(?!tmp\b)|~|\$HOME\b)/.test(folder);
}

/** `grep old` and `wc -l` name no file, and with no input would always find nothing. */
function readsNothing({ after, text, words: [program = "", ...rest] }: Stage): boolean {
  if (after === "|" || text.includes("<")) return false;
  const operands = rest.filter((word) => !word.startsWith("-")).length;
  if (!program.endsWith("grep")) return FILTERS.has(program) && operands === 0;
  return operands < 2 && !rest.some((word) => /^-[a-zA-Z]*[rR]|^--recursive/.test(word));
}

/** `a\|b` means either to plain grep, but a literal bar to `rg` and `grep -E`, which would then find nothing. */
function cannotMatch(stage: Stage): boolean {
  const isExtended = stage.words[0] !== "grep" || stage.words.some((word) => /^-[a-zA-Z]*[EP]/.test(word));
  return isSearch(stage) && stage.words[0] !== "git" && isExtended && /\w\\\|\w/.test(stage.text);
}

/** Drops each `| head` or `| tail` that ends a pipeline, since its exit code would stand in for the command's. */
function withoutPagers(stages: readonly Stage[]): Stage[] {
  const kept: Stage[] = [];
  for (const stage of stages.toReversed()) {
    const isPager =
      stage.after === "|" && /^(?:head|tail|cat)$/.test(stage.words[0] ?? "") && !stage.text.includes(">");
    if (!isPager || kept.at(-1)?.after === "|") kept.push(stage);
  }
  return kept.reverse();
}

const LISTS_FAULTS = /^git status .*(?:--porcelain|--short|-s\b)|^gofmt -l/;
const SUCCESS: Expectation = { kind: "exit", code: 0 };

function expectationOf(outcome: Outcome, last: Stage): Expectation | null {
  const [program = ""] = last.words;
  const lists = isSearch(last) || /^(?:git|find|gofmt|diff)$/.test(program);
  const ignoresFailure = last.after === "|" && FILTERS.has(program);
  if (outcome.says === "number") return countOf(outcome, last, lists);
  if (outcome.says === "nothing") return nothingFrom(last, lists);
  if (outcome.says === "clean" && LISTS_FAULTS.test(last.text)) return { kind: "no-matches" };
  if (ignoresFailure) return null;
  if (outcome.says === "exits") return { kind: "exit", code: outcome.code };
  if (outcome.says === "fails") return { kind: "failure" };
  return outcome.says === "clean" && lists && !/--(?:check|exit-code|quiet)/.test(last.text) ? null : SUCCESS;
}

function isQuiet(stage: Stage): boolean {
  return isSearch(stage) && stage.words.some((word) => /^(?:-[a-zA-Z]*q[a-zA-Z]*|--quiet)$/.test(word));
}

function nothingFrom(last: Stage, lists: boolean): Expectation | null {
  if (isQuiet(last)) return { kind: "exit", code: 1 };
  if (printsCount(last)) return { kind: "count", count: 0 };
  return lists ? { kind: "no-matches" } : null;
}

function countOf(
  { verb, count, unit, orMore }: Outcome & { says: "number" },
  last: Stage,
  lists: boolean,
): Expectation | null {
  const expect: Expectation = { kind: "count", count, ...(orMore && { orMore }) };
  if (isQuiet(last)) return null;
  if (printsCount(last)) return expect;
  if (unit) return lists || last.words[0] === "ls" ? { ...expect, ofLines: true } : null;
  if (lists) return last.words.includes("--count") ? expect : null;
  if (!verb.startsWith("return") || count > 1) return expect;
  return count === 1 || orMore ? null : returnsZero(last);
}

/** "Returns 0" is a build tool's exit code. Of a script, it could as well be what it prints. */
function returnsZero({ words: [program = ""] }: Stage): Expectation | null {
  const mayPrint = INTERPRETERS.has(program) || FILTERS.has(program) || program.includes("/") || program === "jq";
  return mayPrint ? null : SUCCESS;
}
