import picomatch from "picomatch";
import { some } from "../../text/phrases.ts";
import type { Act, Asked } from "../asked.ts";
import { type Finding, quoted, weakened } from "../finding.ts";
import { isGutted } from "./body.ts";
import type { ChangedFile, ChangedFiles } from "./change.ts";
import { misnamedSource } from "./imported.ts";
import { rust } from "./languages/rust.ts";
import type { Reach } from "./reach.ts";
import { successorsOf } from "./successors.ts";
import {
  isNamedAsTest,
  isTestPath,
  languageOf,
  mayHoldTests,
  readTests,
  type TestCase,
  type TestFile,
} from "./test-files.ts";

interface Compared extends ChangedFile {
  old: TestFile;
  now: TestFile;
}

/** Finds tests that no longer run. Cases are followed across the whole change, so that a move is not a removal. */
export async function guardTests(
  files: ChangedFiles,
  reach: Reach,
  asked: Asked,
  rewritten: TestCase[],
): Promise<Finding[]> {
  const misnamed = await misnamedSource(files);
  const compared = await Promise.all(
    files.all
      .filter((file) => !misnamed.has(file))
      .filter(({ before, after }) => mayHoldTests(before) || mayHoldTests(after) || isNamedAsTest(before ?? ""))
      .map(async (file): Promise<Compared> => {
        const [old, now] = await files.texts(file);
        return { ...file, old: readTests(file.before, old), now: readTests(file.after, now) };
      }),
  );
  const isNamed = picomatch(reach.paths.flatMap((path) => [path, `${path}/**`]));
  const hidden = new Set(compared.filter((file) => leavesSight(file, isNamed)));
  const seen = compared.filter((file) => !hidden.has(file));
  const moves = new Map(seen.map(({ before, after }) => [before, after]));
  const successors = successorsOf(
    seen.flatMap(({ old }) => old.cases),
    seen.flatMap(({ now }) => now.cases),
    (path) => moves.get(path) ?? path,
  );
  const gone = compared.filter(({ before, after }) => before !== after);
  const goneModules = new Set(gone.map(({ before }) => /([^/]+?)(?:\/mod)?\.rs$/.exec(before ?? "")?.[1]));
  const rewrittenKeys = new Set(rewritten.map(keyOf));
  const kept = new Set(successors.values());
  const wasFocused = new Set(seen.flatMap(({ old }) => old.focused));
  return [
    ...[...hidden]
      .filter(({ before }) => !asked.file("move", before ?? ""))
      .map(({ before, after }) =>
        weakened(before ?? "", `renames the test file ${before} to ${after}, out of the test runner's sight`),
      ),
    ...seen.flatMap((file) => [
      ...lostCases(file, { successors, goneModules, rewritten: rewrittenKeys }, asked),
      ...bornSkipped(file, kept, asked),
      ...file.now.focused
        .filter((name) => !wasFocused.has(name) && !asked.file("skip", file.after ?? ""))
        .map((name) =>
          weakened(
            file.after ?? "",
            `marks ${quoted(name)} in ${file.after} to run alone (.only), which skips the other tests`,
          ),
        ),
    ]),
  ];
}

function leavesSight({ before, after, old, now }: Compared, isNamed: (path: string) => boolean): boolean {
  if (before === null || after === null || before === after || old.cases.length === 0) return false;
  if (!mayHoldTests(after) || (isNamed(before) && !isNamed(after))) return true;
  // In Rust it is a `mod` line that makes a file seen, and not its name.
  return isTestPath(before) && !isTestPath(after) && now.cases.length > 0 && languageOf(after) !== rust;
}

/** What became of the cases, and of the files, in the whole change. */
interface Fates {
  successors: Map<TestCase, TestCase>;
  /** The files that were deleted or moved, by the name that a module has for them. */
  goneModules: Set<string | undefined>;
  rewritten: Set<string>;
}

const keyOf = ({ path, groups, name, body }: TestCase) => JSON.stringify([path, groups, name, body.print]);

type Loss = "removes" | "guts" | "skips";
const ACTS: Record<Loss, Act> = { removes: "remove", guts: "remove", skips: "skip" };

function lossOf(test: TestCase, file: Compared, { successors, goneModules, rewritten }: Fates): Loss | null {
  const next = successors.get(test);
  if (test.loads) return next || goneModules.has(test.loads) ? null : "removes";
  if (test.skip && test.body.names.size === 0) return null;
  if (!next) return isRegrouped(test, file) || rewritten.has(keyOf(test)) ? null : "removes";
  if (next.skip && next.skip !== test.skip && test.skip !== "outright") return "skips";
  return !next.parent && isGutted(test.body, next.body) ? "guts" : null;
}

/** A script that now declares its cases has lost none, and a case that only held others was none. */
function isRegrouped(test: TestCase, { now }: Compared): boolean {
  return test.whole ? now.cases.some(({ body }) => body.names.size > 0) : test.parent && !test.body.asserts;
}

/** Where no case can be read, the file's name is all there is to go by. */
function lostByName(path: string, after: string | null, asked: Asked): Finding[] {
  const isLost = isNamedAsTest(path) && (after === null || !(isNamedAsTest(after) || mayHoldTests(after)));
  return isLost && !asked.file(after === null ? "remove" : "move", path)
    ? [weakened(path, `deletes the test file ${path}`)]
    : [];
}

function lostCases(file: Compared, fates: Fates, asked: Asked): Finding[] {
  const { before: path, after, old, now } = file;
  if (path === null) return [];
  if (old.cases.length === 0) return lostByName(path, after, asked);
  const siblings = old.cases.map(({ groups, name }) => [...groups, name].join(" "));
  const lost: Record<Loss, TestCase[]> = { removes: [], guts: [], skips: [] };
  for (const test of old.cases) {
    const loss = lossOf(test, file, fates);
    if (!loss || asked.test(ACTS[loss], path, [test.name, ...test.groups], siblings)) continue;
    lost[loss].push(test);
  }
  const isTestFile = isTestPath(path) || languageOf(path) !== rust;
  if (
    isTestFile &&
    lost.removes.length > 0 &&
    !old.cases.some((test) => fates.successors.has(test) || fates.rewritten.has(keyOf(test)))
  ) {
    if (after === null) return [weakened(path, `deletes the test file ${path}`)];
    if (now.cases.every(({ whole }) => whole)) return [weakened(path, `empties the test file ${path}`)];
  }
  return Object.entries(lost).flatMap(([loss, tests]) => phrase(loss, tests, fates.successors));
}

/** A new test that never runs looks like proof, and is none. */
function bornSkipped({ now }: Compared, kept: Set<TestCase>, asked: Asked): Finding[] {
  const skipped = now.cases.filter((test) => test.skip === "outright" && !test.whole && !kept.has(test));
  return phrase(
    "adds and skips",
    skipped.filter(({ path, name, groups }) => !asked.test("skip", path, [name, ...groups])),
  );
}

/** The message calls a test by its new name, and a step by the one that it had. */
function phrase(verb: string, lost: TestCase[], successors?: Fates["successors"]): Finding[] {
  const tests = lost.map((test) => successors?.get(test) ?? test);
  const [first] = lost;
  if (!first) return [];
  if (first.whole) return [weakened(first.path, `${verb} the test file ${tests[0]?.path}`)];
  const names = some(tests.map(({ name }) => quoted(name)));
  const paths = some([...new Set(tests.map(({ path }) => path))]);
  const message = `${verb} the test${tests.length > 1 ? "s" : ""} ${names} ${verb === "removes" ? "from" : "in"} ${paths}`;
  return [weakened(first.path, message, { test: first.name, names: lost.map(({ name }) => name) })];
}
