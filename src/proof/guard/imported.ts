// A name such as `src/spec/` or `src/api-spec.ts` does not make a test of what the source imports.
import { posix } from "node:path";
import type { ChangedFile, ChangedFiles, Side } from "./change.ts";
import { isNamedAsTest, isOnTestsSide, isTestPath, languageOf, namesInTestModule, readTests } from "./test-files.ts";

const SOURCE_ROOT = /^(?:.*?\/)?(?:src|source|lib|app|pkg|internal)\/|^.+\/(?=specs?\/)/;
const NAMED_FOLDER = /(?:^|\/)(tests?|specs?)\//;

/** The changed files that are named as tests or their helpers are, and are source all the same. */
export async function misnamedSource(files: ChangedFiles): Promise<Set<ChangedFile>> {
  const found = new Set<ChangedFile>();
  for (const file of files.all) if (await isSource(file, files)) found.add(file);
  return found;
}

/** An old file is judged by the old imports, so that a change cannot take a helper to its own side. */
async function isSource(file: ChangedFile, files: ChangedFiles): Promise<boolean> {
  const side = file.before === null ? "after" : "before";
  const path = file[side] ?? "";
  const root = SOURCE_ROOT.exec(path)?.[0];
  if (!root || !isOnTestsSide(path)) return false;
  const isNamed = isTestPath(path) || isNamedAsTest(path);
  const name = isNamed ? posix.parse(path).name : NAMED_FOLDER.exec(path.slice(root.length))?.[1];
  if (!name) return false;
  const { cases } = readTests(path, (await files.text(side, path)) ?? "");
  if (cases.some(({ whole }) => !whole)) return false;
  const specs = /^.*?\bsrc\/(?:.*\/)?specs?\//.exec(path)?.[0];
  if (
    specs &&
    !isNamedAsTest(path) &&
    !isOnTestsSide(`${posix.dirname(specs)}/`) &&
    !(await holdsTests(specs, side, files))
  )
    return true;
  const importers = await files.search(side, root, importOf(name));
  return importers.some((other) => languageOf(other) && !isOnTestsSide(other) && !other.includes(".stories."));
}

/** A folder such as `src/spec/` is for tests only if it has one that does not stand beside the module that it tests. */
async function holdsTests(folder: string, side: Side, files: ChangedFiles): Promise<boolean> {
  const paths = (await files.paths(side)).filter((each) => each.startsWith(folder) && languageOf(each));
  const stems = new Set(paths.filter((path) => !isNamedAsTest(path)).map((path) => path.replace(/\.\w+$/, "")));
  const subjectOf = (path: string) =>
    path.replace(/(?:[._](?:test|spec))?\.\w+$/, "").replace(/\/(?:test_|__tests__\/)/, "/");
  for (const path of paths) {
    const isTest = isNamedAsTest(path) || namesInTestModule(path, (await files.text(side, path)) ?? "").length > 0;
    if (isTest && !(isNamedAsTest(path) && stems.has(subjectOf(path)))) return true;
  }
  return false;
}

/** A line that imports a module of the project's own by this name: in JavaScript, Python or Java, Go, and Rust. */
function importOf(rawName: string): string {
  const name = rawName.replace(/[^\w-]/g, ".");
  return [
    `(from|import|require)[ (]*["'](\\.|[@~]/)([^"']*/)?${name}(\\.[cm]?[jt]sx?)?[/"']`,
    `^ *(from|import) [A-Za-z0-9_.]*\\.${name}[. ;]`,
    `^(import |\t)([a-z_]+ )?"[^"]*/${name}["/]`,
    `^(pub mod |use crate::)${name}[:;]`,
  ].join("|");
}
