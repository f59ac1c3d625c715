// Where no report says which tests ran, a command's exit code stands for them all.
import { posix } from "node:path";
import { some } from "../text/phrases.ts";
import type { Asked } from "./asked.ts";
import type { Finding, FindingKind } from "./finding.ts";
import { isNamedAsTest, languageOf, type TestCase } from "./guard/test-files.ts";
import { pathOf, type Sides } from "./sides.ts";

/** The old test files that a change edits or deletes. */
export function editedTests({ tests, spliced }: Sides): string[] {
  return [...tests.flatMap(({ before }) => before ?? []), ...spliced.map(({ path }) => path)];
}

/** The change without the test files that a step may loosen, which then stay as each side has them. */
export function withoutAllowed(sides: Sides, asked: Asked): Sides {
  const isAsked = (file: string) =>
    asked.file("loosen", file) ||
    sides.cases.before.some(({ path, name, groups }) => path === file && asked.test("loosen", file, [name, ...groups]));
  return {
    ...sides,
    tests: sides.tests.filter((file) => !isAsked(file.before ?? pathOf(file))),
    spliced: sides.spliced.filter(({ path }) => !isAsked(path)),
  };
}

/**
 * The change without the new test files that its source names, as a Makefile lists them. They then stay with the new
 * code, which may not build without them. A list may leave out a test's extension. A helper such as `conftest.py`
 * is never taken for listed, since it could be what silences an old test.
 */
export async function withoutListed(sides: Sides, holdsTests: (path: string) => boolean): Promise<Sides> {
  const texts = await Promise.all(sides.source.map(({ after }) => sides.files.text("after", after)));
  const isListed = (path: string) =>
    (holdsTests(path) || !languageOf(path)) &&
    texts.some((text) => text?.includes(posix.parse(path)[isNamedAsTest(path) ? "name" : "base"]));
  return { ...sides, tests: sides.tests.filter((file) => file.before !== null || !isListed(pathOf(file))) };
}

/** Whether every edited test file gains a case, keeps its old ones as they were, and loses no line. */
export async function onlyGainsCases({ tests, spliced, cases, files }: Sides): Promise<boolean> {
  const isKept = (old: TestCase, now = cases.successors.get(old)) =>
    now?.body.print === old.body.print && now.skip === old.skip;
  const count = (all: TestCase[], file: string | null) => all.filter(({ path }) => path === file).length;
  if (spliced.length > 0 || !cases.before.every((old) => isKept(old))) return false;
  for (const file of tests) {
    if (count(cases.after, file.after) <= count(cases.before, file.before)) return false;
    const [old = [], now = []] = (await files.texts(file)).map((text) => text.split("\n").filter(Boolean));
    if (now.reduce((kept, line) => kept + Number(line === old[kept]), 0) < old.length) return false;
  }
  return true;
}

/**
 * For a command that fails with the old tests on the new code. `failsOnOld` says whether the edited ones fail on the
 * old. Where they only gain cases, the command may have failed for want of those, as a limit on coverage does.
 */
export function judgeByExitCode(
  label: string,
  { failsOnOld, onlyGains }: Record<"failsOnOld" | "onlyGains", boolean>,
  sides: Sides,
): Finding[] {
  const edited = editedTests(sides);
  const files = edited.length > 0 ? edited : sides.tests.flatMap(({ after }) => after ?? []);
  const what = `a test in ${some(files, 3)}: \`${label}\` fails with the old tests on the new code`;
  const found = (kind: FindingKind, message: string) => [
    { kind, file: files[0] ?? null, test: null, message, names: files },
  ];
  if (onlyGains) return found("replaced", `may replace ${what}, but tests were only added`);
  return failsOnOld
    ? found("replaced", `replaces ${what}, and with the new tests on the old`)
    : found("silenced", `silences ${what}, and passes with the edited ones on the old`);
}
