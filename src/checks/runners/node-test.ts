import { type Runner, testsIn } from "./runner.ts";
import { MEASURE_V8, unexecutedByV8 } from "./v8-coverage.ts";

/** A file that declares no test, or that does not load, is reported as one test with the file's path as its name. */
const REPORTER = String.raw`import { resolve } from "node:path";
export default async function* (events) {
  const titles = [];
  const printed = {};
  yield "\n";
  for await (const { type, data } of events) {
    if (type === "test:stderr") printed[resolve(data.file)] = ((printed[resolve(data.file)] ?? "") + data.message).slice(-4000);
    if (type === "test:start") titles.splice(data.nesting, Infinity, data.name);
    if ((type !== "test:pass" && type !== "test:fail") || data.details?.type === "suite") continue;
    const file = data.file?.startsWith("file:") ? decodeURIComponent(new URL(data.file).pathname) : (data.file ?? null);
    const isFile = resolve(data.name) === file;
    const error = data.details?.error;
    const isCancelled = error?.failureType === "cancelledByParent";
    const status = data.skip || data.todo ? "skipped" : type === "test:pass" ? "passed" : "failed";
    const message = error && String((isFile && printed[file]) || (!isCancelled && error.cause?.message) || error.message);
    yield JSON.stringify({ file, titles: isFile ? [] : [...titles.slice(0, data.nesting), data.name], status, message }) + "\n";
  }
}
`;

/**
 * Node pairs reporters with destinations in order, and drops its default reporter once it is given another. Pawl's go
 * just before the first flag for tests, since tsx takes those too and hands them on.
 */
const SHIM = `case "$pawl_script: $* " in --test:* | */.bin/tsx:*" --test "* | /*/bin/tsx:*" --test "* | */tsx/dist/cli.mjs:*" --test "*)
  begin
  case "$("$pawl_real" --version)" in v1[0-8].*) exec "$pawl_real" "$@" ;; v19.* | v2[0-2].*) pawl_usual=tap ;; *) pawl_usual=spec ;; esac
  case "$NODE_OPTIONS" in *--test-reporter*) exec "$pawl_real" "$@" ;; esac
  case " $* " in
    *" --test-reporter-destination"*) pawl_more= ;;
    *" --test-reporter"*) pawl_more=--test-reporter-destination=stdout ;;
    *) pawl_more="--test-reporter=$pawl_usual --test-reporter-destination=stdout" ;;
  esac
  for pawl_word do
    shift
    case "$pawl_added:$pawl_word" in :--test | :--test-reporter*)
      pawl_added=1
      set -- "$@" --test-reporter="$pawl_folder/reporter.mjs" --test-reporter-destination="$pawl_out" $pawl_more
    esac
    set -- "$@" "$pawl_word"
  done
  ${MEASURE_V8}
  exec "$pawl_real" "$@"
esac`;

export const nodeTest: Runner = {
  name: "node-test",
  extension: ".js",
  files: { "reporter.mjs": REPORTER },
  shim: { programs: ["node"], lines: SHIM },
  read: testsIn,
  unexecuted: unexecutedByV8,
};
