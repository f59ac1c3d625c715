import type { Project, Toolchain } from "./toolchain.ts";

export function python({ has, read, hasOwnChecks }: Project): Toolchain | null {
  const isPackage = /^\[(?:project|build-system)\]/m.test(read("pyproject.toml")) || has("setup.py");
  const requirements = ["requirements.txt", "requirements-dev.txt"].filter(has);
  if (!isPackage && requirements.length === 0 && !["pyproject.toml", "pytest.ini"].some(has)) return null;
  const manager = has("uv.lock") ? "uv" : has("poetry.lock") ? "poetry" : null;
  const run = manager ? `${manager} run ` : "python3 -m ";
  const settings = ["pyproject.toml", "setup.cfg", ...requirements].map(read).join("\n");
  const mypy = /^\[(?:tool\.)?mypy\] *$((?:\n(?!\[).*)*)/m.exec(
    [read("mypy.ini"), read(".mypy.ini"), settings].join("\n").replaceAll("\r", ""),
  )?.[1];
  const hasRuff = /^\[tool\.ruff/m.test(settings) || has("ruff.toml") || has(".ruff.toml");
  // uv and Poetry install only what is locked. A tool may be configured for an editor or for pre-commit alone.
  const isInstalled = (tool = "") => !manager || read(`${manager}.lock`).includes(`name = "${tool}"`);
  const checks = [
    // A path on the command line would override the files that the settings name.
    ...(mypy === undefined ? [] : [/^(?:files|packages|modules) *=/m.test(mypy) ? "mypy" : "mypy ."]),
    ...(hasRuff ? ["ruff check --no-fix ."] : []),
  ].filter((check) => isInstalled(check.split(" ")[0]));
  if (settings.includes("pytest") || ["tests", "test", "pytest.ini", "conftest.py"].some(has)) checks.push("pytest");
  const packages = [
    ...(isPackage ? ["-e ."] : []),
    ...requirements.map((file) => `-r ${file}`),
    ...checks.map((check) => check.split(" ")[0]),
  ];
  const needsPackages =
    requirements.length > 0 ||
    /^(?:dependencies|install_requires|\[.*dependenc.*\])(?!\s*=\s*\[\s*\])/m.test(settings) ||
    read("setup.py").includes("install_requires") ||
    (!hasOwnChecks && checks.length > 0);
  const venv =
    needsPackages && packages.length > 0
      ? ["python3 -m venv .venv", `.venv/bin/pip install --quiet ${packages.join(" ")}`]
      : [];
  return {
    setup: manager === "uv" ? ["uv sync --frozen"] : manager === "poetry" ? ["poetry install"] : venv,
    checks: checks.map((check) => run + check),
  };
}
