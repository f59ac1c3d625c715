import type { ChangedFile, ChangedFiles } from "./guard/change.ts";
import { misnamedSource } from "./guard/imported.ts";
import { rust } from "./guard/languages/rust.ts";
import { Source } from "./guard/source.ts";
import { successorsOf } from "./guard/successors.ts";
import { importsNothingNew, keepsSurroundings, newRowValues } from "./guard/surroundings.ts";
import {
  isOnTestsSide,
  languageOf,
  mayHoldTests,
  namesInTestModule,
  readTests,
  type TestCase,
} from "./guard/test-files.ts";
import type { TestResult, TestResults } from "./test-results.ts";

const DOCUMENT = /\.(?:md|mdx|rst|adoc)$|(?:^|\/)(?:LICEN[SC]E|CHANGE(?:S|LOG)|AUTHORS)[^/]*$|^\.github\//;

/** A Rust file whose own test modules changed, with each side's code joined to the other side's tests. */
export interface Spliced {
  path: string;
  oldTestsOnNewCode: string;
  newTestsOnOldCode: string;
}

/** A change, split into the tests' side and the source. */
export interface Sides {
  files: ChangedFiles;
  tests: ChangedFile[];
  spliced: Spliced[];
  /** The rest, but for documents. */
  source: ChangedFile[];
  /** The cases that the changed files declare, and what became of the old ones. */
  cases: { before: TestCase[]; after: TestCase[]; successors: Map<TestCase, TestCase> };
  /** The words that the changed source has lost and gained. They are looked for only if a test file has changed. */
  lostNames: Set<string>;
  newNames: Set<string>;
  /** Whether an old test file still has the same data, helpers and hooks around its tests. */
  keepsSurroundings(path: string | null): boolean;
  importsNothingNew(path: string): boolean;
  /** The values that an old test file has gained around its tests. */
  rowValuesOf(path: string): Set<string>;
  /** Follows a file that was renamed. */
  pathAfter(path: string): string;
}

export const pathOf = ({ before, after }: ChangedFile): string => after ?? before ?? "";

export const changesTests = ({ tests, spliced }: Sides): boolean => tests.length + spliced.length > 0;

export async function sidesOf(files: ChangedFiles, head?: TestResults): Promise<Sides> {
  const moves = new Map(files.all.map(({ before, after }) => [before, after]));
  const pathAfter = (path: string) => moves.get(path) ?? path;
  const gone = files.all.flatMap(({ before, after }) => (before && before !== after ? before : []));
  const texts = new Map<string | null, [old: string, now: string]>();
  const keeps = (path: string | null) => {
    const both = texts.get(path);
    return path !== null && (both === undefined || keepsSurroundings(path, ...both));
  };
  const sides: Omit<Sides, "cases" | "lostNames" | "newNames"> = {
    files,
    tests: [],
    spliced: [],
    source: [],
    pathAfter,
    keepsSurroundings: keeps,
    importsNothingNew: (path) => importsNothingNew(path, ...(texts.get(path) ?? ["", ""]), gone),
    rowValuesOf: (path) => newRowValues(path, ...(texts.get(path) ?? ["", ""])),
  };
  const [before, after]: [TestCase[][], TestCase[][]] = [[], []];
  const misnamed = await misnamedSource(files);
  sides.source.push(...misnamed);
  for (const file of files.all.filter((each) => !misnamed.has(each))) {
    const path = pathOf(file);
    const [old, now] = mayHoldTests(file.before) || mayHoldTests(file.after) ? await files.texts(file) : ["", ""];
    texts.set(file.before, [old, now]);
    before.push(readTests(file.before, old).cases);
    after.push(readTests(file.after, now).cases);
    if (await isForTests(file, files, head)) sides.tests.push(file);
    else if (path.endsWith(".rs") && file.before === file.after) addRust(sides, file, old, now);
    else if (!DOCUMENT.test(path)) sides.source.push(file);
  }
  const cases = { before: before.flat(), after: after.flat() };
  const names = await changedNames(cases.before.length + cases.after.length > 0 ? sides.source : [], files);
  return { ...sides, ...names, cases: { ...cases, successors: successorsOf(cases.before, cases.after, pathAfter) } };
}

export const wordsIn = (text: string): Set<string> => new Set(text.match(/[\p{L}_][\p{L}\p{N}_]*/gu));

async function changedNames(source: ChangedFile[], files: ChangedFiles) {
  const texts = await Promise.all(source.filter((file) => languageOf(pathOf(file))).map((file) => files.texts(file)));
  const old = wordsIn(texts.map(([before]) => before).join("\n"));
  const now = wordsIn(texts.map(([, after]) => after).join("\n"));
  const onlyIn = (own: Set<string>, others: Set<string>) => new Set([...own].filter((word) => !others.has(word)));
  return { lostNames: onlyIn(old, now), newNames: onlyIn(now, old) };
}

/** A runner's settings may give a test file any name. It is known by the runner having run a case that it declares. */
async function isForTests(file: ChangedFile, files: ChangedFiles, head?: TestResults): Promise<boolean> {
  const path = pathOf(file);
  if (isOnTestsSide(path) && isOnTestsSide(file.before ?? path)) return true;
  const ran = head?.inFile(path).flatMap(({ titles }) => titles.map((title) => plainName(title))) ?? [];
  if (ran.length === 0) return false;
  const [old, now] = await files.texts(file);
  const wasOne = file.before === null || namesInTestModule(file.before, old).length > 0;
  return wasOne && namesInTestModule(path, now).some((name) => ran.includes(plainName(name)));
}

function addRust(
  { source, spliced }: Pick<Sides, "source" | "spliced">,
  file: ChangedFile,
  old: string,
  now: string,
): void {
  const [was, is] = [splitRust(old), splitRust(now)];
  if (was.code.trimEnd() !== is.code.trimEnd()) source.push(file);
  if (was.tests !== is.tests)
    spliced.push({
      path: pathOf(file),
      oldTestsOnNewCode: is.code + was.tests,
      newTestsOnOldCode: was.code + is.tests,
    });
}

/** Rust keeps unit tests in the file that they test, so there the sides are parts of a file. */
function splitRust(text: string): { code: string; tests: string } {
  const parts = { code: "", tests: "" };
  let from = 0;
  for (const [start, end] of rustTestModules(text)) {
    parts.code += text.slice(from, start);
    parts.tests += `\n${text.slice(start, end)}\n`;
    from = end;
  }
  return { ...parts, code: parts.code + text.slice(from) };
}

/** `test` may be one of several conditions, and other attributes may follow. */
const RUST_TEST_MODULE =
  /^#\[cfg\((?:test|all\((?:[^()\]]*,\s*)?test\b[^\]]*)\)\]\s*(?:#\[[^\]]*\]\s*)*(?:pub\S* )?mod \w+\s*[{;]/gm;

function rustTestModules(text: string): [start: number, end: number][] {
  const source = new Source(text, rust.syntax);
  const modules: [number, number][] = [];
  for (const { 0: head, index } of source.code.matchAll(RUST_TEST_MODULE))
    if (index >= (modules.at(-1)?.[1] ?? 0))
      modules.push([index, head.endsWith(";") ? index + head.length : source.pastBracket(index + head.length - 1)]);
  return modules;
}

/** A source file's text, with spaces in place of the tests that it holds. */
export function withTestsBlanked(path: string, text: string): string {
  return (path.endsWith(".rs") ? rustTestModules(text) : []).reduce(
    (kept, [start, end]) => kept.slice(0, start) + kept.slice(start, end).replace(/[^\r\n]/g, " ") + kept.slice(end),
    text,
  );
}

/** A name as both the source and the runner spell it: without pytest's or JUnit's parameters, or Go's underscores. */
export function plainName(name = ""): string {
  return name.replace(/^(\w+)[[(].*$/s, "$1").replaceAll("_", " ");
}

/** The case in the source that a result came from. Null for a name that is made up as the tests run. */
export function caseOf({ file, titles }: TestResult, cases: TestCase[]): TestCase | null {
  const name = plainName(titles.at(-1));
  const named = cases.filter((each) => each.path === file && plainName(each.name) === name);
  return named.find(({ groups }) => groups.at(-1) === titles.at(-2)) ?? named[0] ?? null;
}

/** Whether nothing on the tests' side has changed for a test: its own case, what is around it, or any helper or setting. */
export function isUntouched(test: TestResult, { tests, spliced, cases, keepsSurroundings }: Sides): boolean {
  const old = caseOf(test, cases.before);
  const onlyCasesChange = ({ before, after }: ChangedFile) =>
    cases.after.some(({ path, whole }) => path === after && !whole) && (before === null || keepsSurroundings(before));
  if (spliced.length > 0 || !tests.every(onlyCasesChange)) return false;
  return old
    ? cases.successors.get(old)?.body.print === old.body.print
    : !tests.some((file) => pathOf(file) === test.file);
}
