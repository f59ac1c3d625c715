import { type Runner, testsIn } from "./runner.ts";
import { MEASURE_V8, unexecutedByV8 } from "./v8-coverage.ts";

/** Mocha takes one reporter only, so this listens to its `Runner` beside the user's. */
const LISTENER = String.raw`const { appendFileSync, realpathSync } = require("node:fs");
const STATUS = { pass: "passed", fail: "failed", pending: "skipped" };
const out = process.env.PAWL_REPORT;
delete process.env.PAWL_REPORT;
const at = process.argv.indexOf(__filename);
if (at > 0) process.argv.splice(at - 1, 2);
try {
  const { prototype } = require("node:module").createRequire(realpathSync(process.argv[1]))("mocha").Runner;
  const { emit } = prototype;
  prototype.emit = function (type, test, error) {
    if (out && type === "start") appendFileSync(out, "\n");
    if (out && STATUS[type]) {
      const titles = test.type === "hook" ? [] : test.titlePath();
      const result = { file: test.file ?? test.parent?.file ?? null, titles, status: STATUS[type], message: error?.message };
      appendFileSync(out, JSON.stringify(result) + "\n");
    }
    return emit.apply(this, arguments);
  };
} catch {}
`;

const SHIM = `case "$pawl_script" in */.bin/mocha | /*/bin/mocha | */.bin/_mocha | */mocha/bin/*)
  begin
  case " $* " in *" -- "*) exec "$pawl_real" "$@" ;; esac
  ${MEASURE_V8}
  PAWL_REPORT="$pawl_out" exec "$pawl_real" "$@" --require "$pawl_folder/listener.cjs"
esac`;

export const mocha: Runner = {
  name: "mocha",
  extension: ".js",
  files: { "listener.cjs": LISTENER },
  shim: { programs: ["node"], lines: SHIM },
  read: testsIn,
  unexecuted: unexecutedByV8,
};
