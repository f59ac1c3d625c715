import { type Runner, testsIn } from "./runner.ts";

/**
 * A reporter on the command line would take the place of the project's own, which may fail the run. So this adds none. It
 * gets hold of Vitest through the sequencer, and reads its results at the end.
 */
const PRELOAD = String.raw`import { realpathSync, writeFileSync } from "node:fs";
import { fileURLToPath, pathToFileURL } from "node:url";
process.execArgv.splice(process.execArgv.indexOf(fileURLToPath(import.meta.url)) - 1, 2);
const out = process.env.PAWL_REPORT;
delete process.env.PAWL_REPORT;
const STATUS = { pass: "passed", fail: "failed" };
const messageOf = ({ result }) => result?.errors?.[0]?.stack || result?.errors?.[0]?.message;
const testsOf = (file, task, titles) => task.tasks
  ? task.tasks.flatMap((inner) => testsOf(file, inner, [...titles, inner.name]))
  : [{ file, titles: titles.filter(Boolean), status: STATUS[task.result?.state] ?? "skipped", message: messageOf(task) }];
function resultsOf(file) {
  const tests = testsOf(file.filepath, file, []);
  if (file.result?.state !== "fail" || tests.some(({ status }) => status === "failed")) return tests;
  return [{ file: file.filepath, titles: [], status: "failed", message: messageOf(file) }, ...tests.filter(({ status }) => status === "passed")];
}
try {
  const { prototype } = (await import(new URL("dist/node.js", pathToFileURL(realpathSync(process.argv[1]))))).BaseSequencer;
  const { sort } = prototype;
  let vitest;
  prototype.sort = function (...files) {
    vitest = this.ctx;
    return sort.apply(this, files);
  };
  process.on("exit", () => {
    try {
      writeFileSync(out, ["", ...vitest.state.getFiles().flatMap(resultsOf).map((test) => JSON.stringify(test)), ""].join("\n"));
    } catch {}
  });
} catch {}
`;

const SHIM = `case "$pawl_script" in */.bin/vitest | /*/bin/vitest | */vitest/vitest.mjs)
  begin
  case " $* " in *" bench "* | *" list "*) exec "$pawl_real" "$@" ;; esac
  PAWL_REPORT="$pawl_out" exec "$pawl_real" --import "$pawl_folder/preload.mjs" "$@"
esac`;

export const vitest: Runner = {
  name: "vitest",
  extension: ".js",
  files: { "preload.mjs": PRELOAD },
  shim: { programs: ["node"], lines: SHIM },
  read: testsIn,
};
