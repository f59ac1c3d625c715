import { shellWord } from "../../text/phrases.ts";
import { type Choosing, likeCi, optionsOf, RUNS_TESTS } from "../command-kinds.ts";
import { type Needs, testNeeds } from "./python-needs.ts";
import type { Project, Toolchain } from "./toolchain.ts";

export function python(project: Project): Toolchain | null {
  const { has, read, outer } = project;
  const isMarked = ["pyproject.toml", "setup.py", "pytest.ini", "requirements.txt", "requirements-dev.txt"].some(has);
  if (!isMarked && !has("requirements")) return null;
  const needs = testNeeds(project);
  if (!isMarked && !needs.files.some((file) => file.startsWith("requirements/"))) return null;
  const locked = [project, outer].find((each) => each?.has("uv.lock"));
  if (locked) return managed("uv", locked.read("uv.lock"), project, needs);
  if (has("poetry.lock")) return managed("poetry", read("poetry.lock"), project, needs);
  const checks = toolsOf(project);
  const install = pipInstall(project, needs, checks);
  // Only the root's virtualenv is on a check's PATH.
  const interpreter = outer && install.length > 0 ? ".venv/bin/python" : "python3";
  return {
    setup: install,
    checks: [
      ...checks.flatMap((check) => runBy(`${interpreter} -m`, check, project)),
      ...djangoTests(project, interpreter),
    ],
  };
}

const PYTEST: Choosing = {
  start: /^(?!.*\binstall\b)(?:.*?[ /])?pytest(?!\S)/,
  options: optionsOf("--doctest-modules", "-[km]|--(?:ignore(?:-glob)?|deselect)"),
  building: optionsOf("--doctest-modules", "(?!)"),
};

function runBy(launcher: string, check: string, { ci }: Project): string[] {
  const jobs = programOf(check) === "pytest" ? ci.map((job) => job.map(({ text }) => text)) : [];
  return likeCi(jobs, PYTEST, (options) => `${launcher} ${check}${options}`);
}

/** Django has a runner of its own, and pytest cannot load its tests without a plugin. */
function usesDjangosRunner({ has, read, ci }: Project): boolean {
  const inCi = ci
    .flat()
    .map(({ text }) => text)
    .join("\n");
  const usesPytest = `${inCi} ${settingsOf(read)}`.includes("pytest") || ["pytest.ini", "conftest.py"].some(has);
  return has("manage.py") && (inCi.includes("manage.py test") || (/django/i.test(read("manage.py")) && !usesPytest));
}

const djangoTests = (project: Project, python: string) =>
  usesDjangosRunner(project) ? [`${python} manage.py test`] : [];
const programOf = (check: string) => check.split(" ")[0] ?? "";
const flagged = (flag: string, values: string[]) => values.map((value) => `${flag} ${shellWord(value)}`);

/** uv and Poetry install only what is locked. A tool may be configured for an editor or for pre-commit alone. */
function managed(manager: "uv" | "poetry", lockfile: string, project: Project, { extras, groups }: Needs): Toolchain {
  const install =
    manager === "uv"
      ? ["uv sync --frozen", ...flagged("--extra", extras), ...flagged("--group", groups)]
      : ["poetry install", ...flagged("--extras", extras), ...flagged("--with", groups)];
  const isInstalled = (tool: string) => tool === "pytest" || lockfile.includes(`name = "${tool}"`);
  const checks = toolsOf(project).filter((check) => isInstalled(programOf(check)));
  return {
    setup: [install.join(" ")],
    checks: [
      ...checks.flatMap((check) => runBy(`${manager} run`, check, project)),
      ...djangoTests(project, `${manager} run python`),
    ],
  };
}

function pipInstall({ has, read, hasOwnChecks }: Project, needs: Needs, checks: string[]): string[] {
  const { extras, groups, files, packages } = needs;
  const isPackage = /^\[(?:project|build-system)\]/m.test(read("pyproject.toml")) || has("setup.py");
  const hasDependencies =
    files.length > 0 ||
    /^(?:dependencies|install_requires|\[.*dependenc.*\])(?!\s*=\s*\[\s*\])/m.test(settingsOf(read)) ||
    read("setup.py").includes("install_requires");
  const wanted = [
    ...flagged("-e", isPackage ? [extras.length > 0 ? `.[${extras.join(",")}]` : "."] : []),
    ...flagged("--group", groups),
    ...flagged("-r", files),
    ...[...new Set([...packages, ...checks.map(programOf)])].map(shellWord),
  ];
  if (wanted.length === 0 || !(hasDependencies || (!hasOwnChecks && checks.length > 0))) return [];
  return [
    "python3 -m venv .venv",
    // An older pip knows no groups.
    ...(groups.length > 0 ? [".venv/bin/pip install --quiet 'pip>=25.1'"] : []),
    `.venv/bin/pip install --quiet ${wanted.join(" ")}`,
  ];
}

function settingsOf(read: Project["read"]): string {
  const files = ["mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg", "requirements.txt", "requirements-dev.txt"];
  return files.map(read).join("\n").replaceAll("\r", "");
}

/** mypy, Ruff and pytest, on the paths that the CI gives them. Where the CI is seen to run tests, only if it runs them too. */
function toolsOf(project: Project): string[] {
  const { has, read, ci } = project;
  const commands = ci.flat().filter(({ words }) => !words.includes("install"));
  const pathsFor = (...tool: string[]) => {
    const words = commands.find((command) => tool.every((word) => command.words.includes(word)))?.words;
    const rest = words?.slice(words.indexOf(tool.at(-1) ?? "") + 1);
    return rest?.filter((word, at) => /^[\w.]/.test(word) && has(word) && !TAKES_A_VALUE.test(rest[at - 1] ?? ""));
  };
  const settings = settingsOf(read);
  const guesses = !commands.some(({ text }) => RUNS_TESTS.test(text));
  const mypy = /^\[(?:tool\.)?mypy\] *$((?:\n(?!\[).*)*)/m.exec(settings)?.[1];
  // A path on the command line would override the files that the settings name.
  const mypyPaths = /^(?:files|packages|modules) *=/m.test(mypy ?? "") ? [] : ["."];
  const hasRuff = /^\[tool\.ruff/m.test(settings) || has("ruff.toml") || has(".ruff.toml");
  const hasTests = settings.includes("pytest") || ["tests", "test", "pytest.ini", "conftest.py", "tox.ini"].some(has);
  const tools = {
    mypy: pathsFor("mypy") ?? (guesses && mypy !== undefined ? mypyPaths : null),
    "ruff check --no-fix": pathsFor("ruff", "check") ?? (guesses && hasRuff ? ["."] : null),
    pytest: pathsFor("pytest") ?? ((hasTests || !guesses) && !usesDjangosRunner(project) ? [] : null),
  };
  if (tools.mypy?.length === 0) tools.mypy = mypyPaths;
  return Object.entries(tools).flatMap(([tool, paths]) => (paths ? [tool, ...paths.map(shellWord)].join(" ") : []));
}

const TAKES_A_VALUE = /^(?:--(?:cov|config(?:-file)?|cov-config|ignore|exclude|deselect|rootdir)|-[cpkm])$/;
