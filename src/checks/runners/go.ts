import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import type { TestResult } from "../../proof/test-results.ts";
import { entriesOf, readIfPresent } from "../../system/files.ts";
import { shellWord } from "../../text/phrases.ts";
import { jsonLines, type Runner, type Watch } from "./runner.ts";

/** Prints what `go test` would have printed without `-json`: all of it with `-v`, and otherwise the failures. */
const PRINTER = String.raw`const [, , path, ...args] = process.argv;
const lines = require("node:fs").readFileSync(path, "utf8").split("\n").filter(Boolean);
const events = lines.map((line) => { try { return JSON.parse(line); } catch { return { Output: line + "\n" }; } });
const failed = new Set(events.filter((event) => event.Action === "fail").map((event) => event.Package + event.Test));
const ended = new Set(events.filter((event) => /pass|skip/.test(event.Action)).map((event) => event.Package + event.Test));
const isVerbose = args.some((arg) => /^--?v(?:=true)?$/.test(arg));
const hasCover = args.some((arg) => /^--?cover/.test(arg));
for (const { Package, Test, Output } of events) {
  if (!Output || (!hasCover && /^coverage: |^\t\S+\t+coverage: /.test(Output))) continue;
  const isQuiet = /^=== |^PASS\n/.test(Output) || (Test && ended.has(Package + Test) && !failed.has(Package + Test));
  if (isVerbose || !isQuiet) process.stdout.write(hasCover ? Output : Output.replace(/\tcoverage: .*/, ""));
}
`;

/**
 * Should measuring coverage itself fail, with no test at fault, the tests are run without it. `-json` makes tests verbose,
 * so where they ask about that, a plain run decides.
 */
const SHIM = `case " $* " in *" -c "* | *" -list"*) ;; " test "*)
  begin
  case " $GOFLAGS $* " in *" -json"* | *" -C"* | *" -bench"* | *" -fuzz"*) exec "$pawl_real" "$@" ;; esac
  shift
  "$pawl_real" list -m -f '{{.Path}} {{.Dir}}' >> "$pawl_folder/modules" 2>/dev/null
  case " $GOFLAGS $*" in *" -cover"*) pawl_cover= ;; esac
  pawl_status=1
  if [ "$pawl_cover" ]; then "$pawl_real" test -json -coverpkg=./... -coverprofile="$pawl_folder/cover-$$" "$@" > "$pawl_out" 2>/dev/null; pawl_status=$?; fi
  if [ $pawl_status != 0 ] && ! grep -q '"Action":"fail".*"Test":' "$pawl_out"; then "$pawl_real" test -json "$@" > "$pawl_out"; pawl_status=$?; fi
  if [ -z "$pawl_crosswise" ] && git grep -q -F 'testing.Verbose()' -- '*.go' 2>/dev/null; then exec "$pawl_real" test "$@"; fi
  NODE_OPTIONS= ${shellWord(process.execPath)} "$pawl_folder/print.cjs" "$pawl_out" $GOFLAGS "$@"
  exit $pawl_status
esac`;

interface Event {
  Action: string;
  Package?: string;
  Test?: string;
  Output?: string;
}

const STATUS: Record<string, TestResult["status"]> = { pass: "passed", fail: "failed", skip: "skipped", run: "failed" };

function read(outputs: string[], watch: Watch): TestResult[] {
  const pathOf = importPaths(watch);
  const files = new Map<string, Map<string, string>>();
  const tests = new Map<string, TestResult>();
  for (const { Action, Package = "", Test, Output = "" } of outputs.flatMap((text) => jsonLines<Event>(text))) {
    if (!Test) continue;
    const titles = Test.split("/");
    if (!files.has(Package)) files.set(Package, testFunctionsIn(pathOf(Package)));
    const file = files.get(Package)?.get(titles[0] ?? "") ?? null;
    // A test that starts and never ends took its program down.
    const test = tests.get(`${Package} ${Test}`) ?? { file, titles, status: "failed", message: "" };
    test.status = STATUS[Action] ?? test.status;
    if (!/^\s*(?:===|---) /.test(Output)) test.message = `${test.message}${Output}`.slice(0, 4000);
    tests.set(`${Package} ${Test}`, test);
  }
  return [...tests.values()];
}

/** Turns an import path into a path on the disk. */
function importPaths({ folder }: Watch): (name: string) => string | null {
  const text = readIfPresent(join(folder, "modules"))?.toString() ?? "";
  const modules = [...text.matchAll(/^(\S+) (.+)/gm)].map(([, path = "", home = ""]) => ({ path, home }));
  modules.sort((a, b) => b.path.length - a.path.length);
  return (name) => {
    const module = modules.find(({ path }) => `${name}/`.startsWith(`${path}/`));
    return module ? join(module.home, name.slice(module.path.length)) : null;
  };
}

/** Go names only a test's package, so its file is looked up. */
function testFunctionsIn(folder: string | null): Map<string, string> {
  const names = folder && existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith("_test.go")) : [];
  return new Map(
    names
      .map((name) => join(folder ?? "", name))
      .flatMap((path) =>
        [...readFileSync(path, "utf8").matchAll(/^func ([^\s(]+)\(/gm)].map(([, name = ""]) => [name, path] as const),
      ),
  );
}

/** Coverage misses what a test runs as a program of its own. */
function startsPrograms(folder: string): boolean {
  const tests = entriesOf(folder).filter(({ name }) => name.endsWith("_test.go"));
  return tests.some(({ name }) => /"os\/exec"|\/testscript"/.test(readFileSync(join(folder, name), "utf8")));
}

function unexecuted(watch: Watch): Record<string, number[]> {
  const pathOf = importPaths(watch);
  const profiles = readdirSync(watch.folder).filter((name) => name.startsWith("cover-"));
  const text = profiles.map((name) => readFileSync(join(watch.folder, name), "utf8")).join("");
  const covered = watch.cover.filter(
    (path) => path.endsWith(".go") && !startsPrograms(join(watch.root, dirname(path))),
  );
  const files = new Map<string, Map<number, boolean>>();
  for (const [, name = "", first, last, count] of text.matchAll(/^(.+):(\d+)\.\d+,(\d+)\.\d+ \d+ (\d+)$/gm)) {
    const path = relative(watch.root, pathOf(name) ?? "/");
    if (!covered.includes(path)) continue;
    const ran = files.get(path) ?? new Map<number, boolean>();
    for (let line = Number(first); line <= Number(last); line++) ran.set(line, ran.get(line) || count !== "0");
    files.set(path, ran);
  }
  return Object.fromEntries([...files].map(([path, ran]) => [path, [...ran.keys()].filter((line) => !ran.get(line))]));
}

export const go: Runner = {
  name: "go",
  extension: ".go",
  files: { "print.cjs": PRINTER },
  shim: { programs: ["go"], lines: SHIM },
  read,
  unexecuted,
};
