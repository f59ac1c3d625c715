import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { scriptsIn } from "../proof/guard/reach.ts";
import { sortVariables } from "../system/boundary/variables.ts";
import { findProgram, readIfPresent } from "../system/files.ts";
import { isWellFormed, stagesOf } from "../text/shell.ts";

export interface MissingProgram {
  check: string;
  program: string;
}

const BUILT_IN =
  /^(?:cd|test|\[|:|true|false|echo|printf|exit|set|unset|readonly|shift|alias|getopts|times|read|trap|wait|kill|pwd|umask|ulimit|exec|time)$/;
/** A line that branches, or that changes PATH, may well work without a program that it names. */
const UNSURE =
  /\|\||[`(){}]|\bPATH=|(?:^|[;&] *)(?:if|for|while|until|case|command|type|hash|which|export|eval|source|\.) /;
/** These are the same program in any folder, and no virtualenv brings them. */
const SYSTEM_WIDE = /^(?:uv|poetry|npm|pnpm|yarn|bun|cargo|go|make|mvn)$/;
const MAKES_VIRTUALENV = /\b(?:venv|virtualenv|uv|poetry|pipenv|pdm|pip3?)\b/;

/** The checks that cannot start, because their program is not installed and the setup will not bring it. */
export function missingPrograms(
  { checks, final_checks, setup }: Record<"checks" | "final_checks" | "setup", string[]>,
  root: string,
  given: NodeJS.ProcessEnv,
): MissingProgram[] {
  const env = sortVariables(given, [], []).given;
  const setupText = setup.join(" ");
  const manifest = readIfPresent(join(root, "package.json"))?.toString() ?? null;
  const scripts = scriptsIn(manifest);
  // Until packages are installed, nothing says which programs they bring.
  const knowsPackages = existsSync(join(root, "node_modules")) || !/ependencies"|"workspaces"/.test(manifest ?? "");
  const isInstalledForScript = (program: string) =>
    existsSync(join(root, "node_modules/.bin", program)) || !knowsPackages || manifest?.includes(`"${program}":`);
  const isInstalledBySetup = (program: string) =>
    setupText.includes(`install ${program}`) || (MAKES_VIRTUALENV.test(setupText) && !SYSTEM_WIDE.test(program));

  const runsModule = (program: string, verb: string) =>
    /^python[\d.]*$/.test(program) && verb === "-m" && setup.length === 0;

  const scriptRunBy = (program: string, verb: string, name: string) =>
    (/^(?:npm|pnpm|yarn)$/.test(program) && scripts.get(verb === "run" ? name : verb)) || "";

  const missingFor = ([program = "", verb = "", name = ""]: string[], isScript: boolean): string | undefined => {
    const isToBeInstalled = isScript ? isInstalledForScript : isInstalledBySetup;
    if (BUILT_IN.test(program) || isToBeInstalled(program)) return undefined;
    if (!findProgram(program, env)) return program;
    if (runsModule(program, verb) && lacksModule(program, name, root, env)) return name;
    return isScript ? undefined : missingIn(scriptRunBy(program, verb, name), true);
  };
  const missingIn = (line: string, isScript: boolean): string | undefined =>
    certainStages(line)
      .map((words) => missingFor(words, isScript))
      .find(Boolean);
  return [...checks, ...final_checks].flatMap((check) => {
    const program = missingIn(check, false);
    return program ? { check, program } : [];
  });
}

/** The words of each program that a line is sure to look for on PATH, up to the first that may change what is there. */
function certainStages(line: string): string[][] {
  const stages = UNSURE.test(line) || !isWellFormed(line) ? [] : stagesOf(line).map(({ words }) => words);
  const end = stages.findIndex(([program = ""]) => program === "cd" || /^\.|^[^/].*\/|[$~]/.test(program));
  if (end < 0) return stages;
  const [next = ""] = (stages[end]?.[0] === "cd" && stages[end + 1]) || [];
  return [...stages.slice(0, end), ...(SYSTEM_WIDE.test(next) ? [[next]] : [])];
}

function lacksModule(python: string, name: string, cwd: string, env: NodeJS.ProcessEnv): boolean {
  const probe = "import importlib.util, sys; sys.exit(0 if importlib.util.find_spec(sys.argv[1]) else 3)";
  const options = { cwd, env: { ...env, PYTHONPATH: [env.PYTHONPATH, "src"].join(":") }, timeout: 10_000 };
  return spawnSync(python, ["-c", probe, name.split(".")[0] ?? ""], options).status === 3;
}

export function describeMissing(missing: readonly MissingProgram[]): string {
  const each = missing.map(({ check, program }) => `the check \`${check}\` needs ${program}, which is not installed`);
  return `${each.join("; ")}. Install it, or change \`checks\` or \`setup\` in pawl.toml`;
}
