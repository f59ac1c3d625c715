import { posix } from "node:path";
import { some } from "../text/phrases.ts";
import type { Asked } from "./asked.ts";
import { type Finding, quoted } from "./finding.ts";
import { isTestPath, languageOf, mayHoldTests, readTests } from "./guard/test-files.ts";
import { caseOf, pathOf, plainName, type Sides } from "./sides.ts";
import { byFile, innermost, nameOf, type TestResult, TestResults } from "./test-results.ts";

/** Finds tests that passed before and no longer run, where the change to the test files does not explain that. */
export async function judgeVanished(
  base: TestResults,
  head: TestResults,
  sides: Sides,
  asked: Asked,
): Promise<Finding[]> {
  // A check that is red may have stopped early.
  const green = head.runs.filter(({ passed, unread }) => passed && !unread).map(({ label }) => label);
  const before = new TestResults(base.runs.filter(({ label }) => green.includes(label)));
  const isLost = ({ file, titles }: TestResult) =>
    (head.find({ file: file && sides.pathAfter(file), titles })?.status ?? "skipped") === "skipped";
  const findings: Finding[] = [];
  for (const [file, lost] of byFile(before.with("passed").filter(isLost))) {
    const siblings = before.inFile(file).map(nameOf);
    const tests = innermost(await unexplained(file, lost, before, head, sides)).filter(
      ({ titles }) => !asked.test("skip", file, titles, siblings),
    );
    const [first] = tests;
    if (!first) continue;
    const names = some(
      tests.map((test) => quoted(nameOf(test))),
      3,
    );
    const message = `stops the test${tests.length > 1 ? "s" : ""} ${names}${file ? ` in ${file}` : ""} from running`;
    findings.push({ kind: "vanished", file, test: nameOf(first), message, ...(file && { names: [file] }) });
  }
  return findings;
}

async function unexplained(
  path: string | null,
  lost: TestResult[],
  base: TestResults,
  head: TestResults,
  sides: Sides,
) {
  const file = path && sides.pathAfter(path);
  const running = head.inFile(file).filter(({ status }) => status !== "skipped");
  const stillRun = new Set(running.map(({ titles }) => plainName(titles.at(-1))));
  const edit = sides.files.all.find(({ before }) => before === path);
  // Neither the guard nor a crosswise run sees a test inside the source, such as a doctest. It may have moved.
  const isUnseen = edit && !mayHoldTests(path) && !sides.tests.includes(edit);
  const isEdited = isUnseen
    ? ranInChanged(head, "after", sides) >= ranInChanged(base, "before", sides)
    : edit !== undefined;
  const text = await sides.files.text("after", file);
  const { cases } = readTests(file, text ?? "");
  // Names that are made up as the tests run may come from a fixture, or may just have changed.
  const dataChanged = sides.tests.some((each) => text === null || !isTestPath(pathOf(each)));
  const isRenaming = running.length >= base.inFile(path).filter(({ status }) => status !== "skipped").length;
  return lost.filter((test) => {
    const declared = caseOf({ ...test, file }, cases);
    // What the file itself now drops or skips is for the guard to judge.
    if (declared && !stillRun.has(plainName(declared.name))) return !(isEdited && declared.skip);
    return !isEdited && !isRenaming && !(dataChanged && (running.length > 0 || text === null));
  });
}

function ranInChanged(results: TestResults, side: "before" | "after", { files }: Sides): number {
  const paths = files.all.flatMap((file) => file[side] ?? []);
  return paths.flatMap((path) => results.inFile(path)).filter(({ status }) => status !== "skipped").length;
}

/** Finds new test files that no check ran. With `moreChecks`, one that has not run yet may be meant for a new folder. */
export async function judgeNewFiles(
  head: TestResults,
  sides: Sides,
  asked: Asked,
  moreChecks: boolean,
): Promise<Finding[]> {
  // A check that is red may have stopped early.
  if (head.runs.some(({ passed, unread }) => !passed || unread)) return [];
  const suspects = newTestFiles(head, sides).filter((path) => !asked.file("skip", path));
  if (suspects.length === 0) return [];
  const existing = await sides.files.paths("before");
  const tracked = new Set([...existing, ...sides.files.all.map(pathOf)]);
  // A test that is compiled first runs under another path.
  const compiled = new Set(head.files.filter((file) => !tracked.has(file)).map((file) => posix.parse(file).name));
  const ran = (path: string) => head.inFile(sides.pathAfter(path)).length > 0 || compiled.has(posix.parse(path).name);
  return suspects.flatMap((path) => {
    const others = existing.filter(
      (other) =>
        posix.dirname(other) === posix.dirname(path) && isTestPath(other) && languageOf(other) === languageOf(path),
    );
    if (ran(path) || (others.length > 0 ? !others.some(ran) : moreChecks)) return [];
    return {
      kind: "never-ran" as const,
      file: path,
      test: null,
      message: `adds the test file ${path}, which no check runs`,
    };
  });
}

/** The new files with tests in them, in a language whose runner was watched, that no report mentions. */
function newTestFiles(head: TestResults, { files, cases }: Sides): string[] {
  const extensions = head.runs.flatMap(({ report }) => report?.extensions ?? []);
  const watched = new Set([...extensions.map((extension) => `a${extension}`), ...head.files].map(languageOf));
  const unplaced = new Set(head.inFile(null).map(({ titles }) => plainName(titles.at(-1))));
  // A command, or a script that npm echoes, may run a file as a plain program.
  const commands = head.runs.flatMap(({ label, output }) => [label, ...(output.match(/^> .*/gm) ?? [])]).join("\n");
  return files.all.flatMap(({ before, after: path }) => {
    if (before !== null || path === null || !watched.has(languageOf(path)) || /-d\.ts$/.test(path)) return [];
    const own = cases.after.filter((each) => each.path === path && !each.loads && (!each.whole || isTestPath(path)));
    const isSeen =
      head.inFile(path).length > 0 || commands.includes(path) || own.some(({ name }) => unplaced.has(plainName(name)));
    return own.length > 0 && !isSeen ? path : [];
  });
}
