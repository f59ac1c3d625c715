import { posix } from "node:path";
import { type Body, readBody } from "./body.ts";
import { go } from "./languages/go.ts";
import { java } from "./languages/java.ts";
import { javascript } from "./languages/javascript.ts";
import type { Block, Language, Skip } from "./languages/language.ts";
import { python } from "./languages/python.ts";
import { ruby } from "./languages/ruby.ts";
import { rust } from "./languages/rust.ts";
import { shell } from "./languages/shell.ts";
import { Source } from "./source.ts";

const LANGUAGES = [javascript, python, go, rust, java, ruby, shell];

/** Folders whose tests are not the project's, or are not meant to run. */
const UNSEEN =
  /(?:^|\/)(?:node_modules|vendor|third_party|dist|testdata|_*fixtures_*|_*(?:disabled|skipped|archived?|attic|backup|trash)|\.(?!github\/|ci\/)[^/]+)\//;
const HELPER = /(?:^|[/_.-])(?:support|helpers?|utils?|lib|common|setup|teardown|mocks?)(?:[/_.-]|$)/;

const TEST_NAME = /(?:[._](?:test|spec)|[a-z]Tests?|(?:^|\/)test_[^/.]+)\.\w+$/;
export const DATA = /\.(?:json\w?|ya?ml|toml|ini|env|xml|html|md|rst|txt|csv|db|sql\w*|snap|log|png|jpe?g|svg|pdf)$/;

const RUNNER_SETTINGS = /(?:^|\/)(?:pytest\.ini|(?:\.mocharc|(?:vitest|jest)\.config)\.\w+)$/;
/** Helpers, fixtures and snapshots are on the tests' side, as a runner's own settings are. */
const TEST_SUPPORT =
  /(?:^|\/)(?:(?:^t|tests?|specs?|testdata|test[-_]?(?:utils?|helpers?)|__(?:tests|mocks|snapshots|fixtures)__)\/|conftest\.py$|(?:(?:vitest|jest)\.setup|setupTests|test[-_]?(?:utils?|helpers?|setup))\.\w+$)|\.snap$/;

export interface TestCase {
  name: string;
  /** The names of the groups that it stands in. */
  groups: string[];
  /** The file that it is in. */
  path: string;
  skip: Skip | undefined;
  body: Body;
  /** It holds other cases, whose bodies are not a part of its own. */
  parent: boolean;
  /** It stands for a file that declares no cases and is run as a script. */
  whole: boolean;
  loads?: string;
}

export interface TestFile {
  cases: TestCase[];
  /** The names of the cases and groups that are marked to run alone. */
  focused: string[];
}

export function languageOf(path: string | null): Language | undefined {
  return path === null || UNSEEN.test(path) ? undefined : LANGUAGES.find(({ extension }) => extension.test(path));
}

/** Whether a test runner picks this path up by its name. */
export function isTestPath(path: string | null): boolean {
  return path !== null && languageOf(path)?.testPath.test(path) === true;
}

export function mayHoldTests(path: string | null): path is string {
  return path !== null && (isTestPath(path) || languageOf(path)?.mayHoldTests?.test(path) === true);
}

/** Whether its name alone says that it is a test, in any language. */
export function isNamedAsTest(path: string): boolean {
  return TEST_NAME.test(path) && !DATA.test(path) && !UNSEEN.test(path) && !HELPER.test(posix.basename(path));
}

/** Whether it is code in a folder of tests, and no fixture, helper or package marker. */
export function isInTestFolder(path: string): boolean {
  const name = posix.basename(path);
  const isSupport = DATA.test(name) || HELPER.test(name) || /^(?:[._]|conftest\.)/.test(name);
  return /(?:^|\/)tests?\//.test(path) && !UNSEEN.test(path) && !isSupport;
}

export const isRunnerSettings = (path: string): boolean => RUNNER_SETTINGS.test(path);

export function isOnTestsSide(path: string): boolean {
  return TEST_SUPPORT.test(path) || isRunnerSettings(path) || isTestPath(path) || isNamedAsTest(path);
}

/** The names of the cases and groups in a file of any name. None if it exports something, as source with tests inside does. */
export function namesInTestModule(path: string | null, text: string): string[] {
  const language = languageOf(path);
  if (!language || language === rust) return [];
  const source = new Source(text, language.syntax);
  return /\bexports?\b/.test(source.code) ? [] : language.blocks(source).map(({ name }) => name);
}

export function readTests(path: string | null, text: string): TestFile {
  const language = languageOf(path);
  if (!language || !mayHoldTests(path)) return { cases: [], focused: [] };
  const source = new Source(text, language.syntax);
  const blocks = language.blocks(source);
  markSkips(source, blocks, language);
  markEarlyReturns(source, blocks);
  const fileSkip = language.skipsFile?.(source);
  const cases = casesOf(source, blocks, path, fileSkip);
  if (cases.length === 0) {
    const body = readBody(source, [[0, text.length]]);
    const script = { name: path, groups: [], path, skip: fileSkip, body, parent: false, whole: true };
    if (isScript(path, language, source, body)) cases.push(script);
  }
  return { cases, focused: blocks.filter(({ focused }) => focused).map(({ name }) => name) };
}

/** Whether a file without cases is a test all the same, and not a helper or a fixture. */
function isScript(path: string, language: Language, { code }: Source, body: Body): boolean {
  if (body.print === "" || ![javascript, python, ruby, shell].includes(language)) return false;
  if (isTestPath(path) && !path.includes("__tests__/") && !/(?:helper|util)s?\.\w+$/.test(path)) return true;
  return !HELPER.test(path) && (language === shell || (body.asserts && !/\b(?:exports?|def)\b/.test(code)));
}

/** A `return` before anything else. */
const RETURNS_AT_ONCE = /(?:[^{\n]{0,200}\{|[ \t]*do\b)?\s*return[ \t]*[;\n]\s*[^\s}]/y;
const CONDITION = /\b(?:if|unless|except|catch|rescue|case|importorskip|xfail|assume\w+)\b|&&|\|\||\.skip\([^")]/;

/** Marks each block that skips itself from within. A call belongs to the innermost block around it. */
function markSkips(source: Source, blocks: Block[], { skipCall }: Language): void {
  const around: Block[] = [];
  let next = 0;
  for (const { index } of skipCall ? source.code.matchAll(skipCall) : []) {
    for (let block = blocks[next]; block && block.start <= index; block = blocks[++next]) around.push(block);
    while ((around.at(-1)?.end ?? Number.POSITIVE_INFINITY) <= index) around.pop();
    const block = around.at(-1);
    if (!block || block.skip) continue;
    const lead = source.code.slice(block.body, index) + source.at(index, /.{0,200}/y);
    block.skip = CONDITION.test(lead) ? "partly" : "outright";
  }
}

function markEarlyReturns(source: Source, blocks: Block[]): void {
  for (const block of blocks) {
    const early = block.kind === "case" && source.at(block.body, RETURNS_AT_ONCE);
    if (early && block.body + early[0].length <= block.end) block.skip = "outright";
  }
}

/** No real suite nests deeper, and the limit keeps the work linear. */
const MAX_DEPTH = 16;

function casesOf(source: Source, blocks: Block[], path: string, fileSkip: Skip | undefined): TestCase[] {
  const around: Block[] = [];
  return blocks.flatMap((block, position) => {
    while ((around.at(-1)?.end ?? Number.POSITIVE_INFINITY) <= block.start) around.pop();
    const groups = around.map(({ name }) => name);
    const skips = [fileSkip, block.skip, ...around.map(({ skip }) => skip)];
    if (around.length < MAX_DEPTH) around.push(block);
    if (block.kind === "group") return [];
    const end = Math.min(block.end, blocks[position + 1]?.start ?? block.end);
    const [tableStart, tableEnd] = block.table ?? [0, 0];
    const body = readBody(source, [
      [tableStart, Math.min(tableEnd, end)],
      [block.body, end],
    ]);
    const skip = skips.includes("outright") ? "outright" : skips.find(Boolean);
    return [{ name: block.name, groups, path, skip, body, parent: end < block.end, whole: false, loads: block.loads }];
  });
}
