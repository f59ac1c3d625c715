import { jsonLines, type Runner } from "./runner.ts";
import { MEASURE_V8, unexecutedByV8 } from "./v8-coverage.ts";

/** Mocha takes one reporter only, so this listens to its `Runner` beside the user's. */
const LISTENER = String.raw`const { appendFileSync, realpathSync } = require("node:fs");
const STATUS = { pass: "passed", fail: "failed", pending: "skipped" };
const out = process.env.PAWL_MOCHA_REPORT;
try {
  const { prototype } = require("node:module").createRequire(realpathSync(process.argv[1]))("mocha").Runner;
  const { emit } = prototype;
  prototype.emit = function (type, test, error) {
    if (STATUS[type] && !process.env.MOCHA_WORKER_ID) {
      const titles = test.type === "hook" ? [] : test.titlePath();
      const result = { file: test.file ?? test.parent?.file ?? null, titles, status: STATUS[type], message: error?.message };
      appendFileSync(out, JSON.stringify(result) + "\n");
    }
    return emit.apply(this, arguments);
  };
} catch {}
`;

const SHIM = `case " $* " in *" -- "*) ;; *"/.bin/mocha "* | *"/.bin/_mocha "* | */mocha/bin/*)
  begin
  ${MEASURE_V8}
  PAWL_MOCHA_REPORT="$pawl_out" exec "$pawl_real" "$@" --require "$pawl_folder/listener.cjs"
esac`;

export const mocha: Runner = {
  name: "mocha",
  extension: ".js",
  files: { "listener.cjs": LISTENER },
  shim: { program: "node", lines: SHIM },
  read: (outputs) => outputs.flatMap((text) => jsonLines(text)),
  unexecuted: unexecutedByV8,
};
