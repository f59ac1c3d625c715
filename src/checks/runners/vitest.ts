import { readJestReport } from "./jest.ts";
import type { Runner } from "./runner.ts";

/** A reporter on the command line takes the place of the default one, so that is named too. */
const SHIM = `case " $* " in *" --outputFile="* | *" --outputFile "* | *" --reporter"?json* | *" -- "* | *" bench "*) ;;
*"/.bin/vitest "* | *"/vitest/vitest.mjs "*)
  case " $* " in *" --reporter"*) ;; *) set -- "$@" --reporter=default ;; esac
  begin
  exec "$pawl_real" "$@" --reporter=json --outputFile.json="$pawl_out"
esac`;

export const vitest: Runner = {
  name: "vitest",
  extension: ".js",
  shim: { program: "node", lines: SHIM },
  read: (outputs) => outputs.flatMap(readJestReport),
};
