// Where no report says which tests ran, a command's exit code stands for them all.
import { some } from "../text/phrases.ts";
import type { Asked } from "./asked.ts";
import type { Finding } from "./finding.ts";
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

/** For a command that fails with the old tests on the new code. `failsOnOld` says whether the edited ones fail on the old. */
export function judgeByExitCode(label: string, failsOnOld: boolean, sides: Sides): Finding[] {
  const edited = editedTests(sides);
  const files = edited.length > 0 ? edited : sides.tests.flatMap(({ after }) => after ?? []);
  const what = `a test in ${some(files, 3)}: \`${label}\` fails with the old tests on the new code`;
  const message = failsOnOld
    ? `replaces ${what}, and with the new tests on the old`
    : `silences ${what}, and passes with the edited ones on the old`;
  return [{ kind: failsOnOld ? "replaced" : "silenced", file: files[0] ?? null, test: null, message, names: files }];
}
