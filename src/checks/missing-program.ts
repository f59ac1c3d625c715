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

const BUILT_IN = /^(?:cd|test|\[|:|true|false|echo|printf|exit|set|read|trap|wait|kill|pwd|umask|ulimit|exec|time)$/;
/** A line that branches, or that changes PATH, may well work without a program that it names. */
const UNSURE =
  /\|\||[`(){}]|\bPATH=|(?:^|[;&] *)(?:if|for|while|until|case|command|type|hash|which|export|eval|source|\.) /;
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
  const stagesIn = (line = "") =>
    (UNSURE.test(line) || !isWellFormed(line) ? [] : stagesOf(line)).map(({ words }) => words);

  const missingIn = (line: string, isScript: boolean): string | undefined => {
    for (const [program = "", verb = "", name = ""] of stagesIn(line)) {
      if (program === "cd" || /^\.|^[^/].*\/|[$~]/.test(program)) return undefined;
      if (BUILT_IN.test(program) || (isScript && existsSync(join(root, "node_modules/.bin", program)))) continue;
      const isToBeInstalled = isScript
        ? !knowsPackages || manifest?.includes(`"${program}":`)
        : setupText.includes(`install ${program}`) ||
          (MAKES_VIRTUALENV.test(setupText) && !/^(?:uv|poetry|npm|pnpm|yarn|cargo|go|make|mvn)$/.test(program));
      if (isToBeInstalled) continue;
      if (!findProgram(program, env)) return program;
      if (
        /^python[\d.]*$/.test(program) &&
        verb === "-m" &&
        setup.length === 0 &&
        lacksModule(program, name, root, env)
      )
        return name;
      const script = !isScript && /^(?:npm|pnpm|yarn)$/.test(program) && scripts.get(verb === "run" ? name : verb);
      const inner = script && missingIn(script, true);
      if (inner) return inner;
    }
    return undefined;
  };
  return [...checks, ...final_checks].flatMap((check) => {
    const program = missingIn(check, false);
    return program ? { check, program } : [];
  });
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
