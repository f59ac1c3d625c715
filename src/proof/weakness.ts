import { commandsIn, wordsOf } from "../text/shell.ts";
import type { Witness } from "./proof.ts";

// Both lists only lower what a failure on the old code counts for.

/** How runtimes say that a function, a class or a module is not there. */
const MISSING_NAME =
  /\b(?:ReferenceError|NameError|NoMethodError|ImportError|ModuleNotFoundError|NoSuchMethodError|MODULE_NOT_FOUND)\b|is not (?:a function|a constructor|defined)|has no attribute|does not provide an export|Cannot find module|can't open file|No such file or directory|command not found/;

/** Programs that read files, and run none of the project's code. */
const LOOKING = new Set(
  "grep egrep fgrep rg test [ ls cat find stat wc head tail sed awk cut sort jq diff cmp cd git".split(" "),
);

export function weaknessOfFailure(output = ""): Witness["weakness"] {
  return MISSING_NAME.test(output) ? "missing-name" : undefined;
}

export function weaknessOfCommand(command: string, output: string): Witness["weakness"] {
  const programs = commandsIn(command).map((each) => wordsOf(each).find((word) => word !== "!") ?? "");
  const onlyLooks = !/\$\(|`/.test(command) && programs.every((program) => LOOKING.has(program));
  return onlyLooks ? "only-looks" : weaknessOfFailure(output);
}

/** The first that shows the most. */
export function strongest(witnesses: (Witness | null)[]): Witness | null {
  const found = witnesses.filter((witness) => witness !== null);
  return found.find(({ onlyLoading, weakness }) => !onlyLoading && !weakness) ?? found[0] ?? null;
}
