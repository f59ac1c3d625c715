import { parse } from "yaml";
import { filesUnder, readIfPresent } from "../system/files.ts";

const CHECKS = /\b(?:tests?|pytest|vitest|jest|tox|nox|lint|check|clippy|vet|typecheck|tsc|mypy|pyright|ruff|verify)\b/;
const OTHER_WORK = /\b(?:install|publish|deploy|release|upload|sudo|echo|curl|wget|docker|git|if|then|fi)\b|\$|\\$/;
const MOST = 10;

interface Workflow {
  jobs?: Record<string, { steps?: { run?: unknown; "working-directory"?: unknown }[] }>;
}

/** The commands in a project's GitHub workflows that look like checks, and need nothing of the workflow's. */
export function commandsInCi(root: string): string[] {
  const lines = filesUnder(`${root}/.github/workflows`, /\.ya?ml$/).flatMap((path) => {
    try {
      const { jobs = {} }: Workflow = parse(readIfPresent(path)?.toString() ?? "", { logLevel: "error" });
      return Object.values(jobs)
        .flatMap(({ steps = [] }) => steps)
        .flatMap(({ run = "", "working-directory": folder }) =>
          String(run)
            .replace(/\s*\\\n\s*/g, " ")
            .split("\n")
            .map((line) => line.trim())
            .filter((line) => CHECKS.test(line) && !line.startsWith("#"))
            .map((line) => (folder ? `cd ${folder} && ${line}` : line)),
        );
    } catch {
      // These are only suggestions, and a workflow that cannot be read is for GitHub to complain of.
      return [];
    }
  });
  return [...new Set(lines.filter((line) => !OTHER_WORK.test(line)))].slice(0, MOST);
}
