import type { WatchOptions } from "../../checks/watch.ts";
import type { Config } from "../../config/config.ts";
import { diff, fileAt } from "../../git/objects.ts";
import { installedHookTexts, type Repository } from "../../git/repository.ts";
import { Asked } from "../../proof/asked.ts";
import { type AddedLines, addedLines } from "../../proof/changed-lines.ts";
import type { Finding } from "../../proof/finding.ts";
import type { TestCase } from "../../proof/guard/test-files.ts";
import { type Change, guardChange } from "../../proof/guard.ts";
import type { StepText } from "../../proof/request-lines.ts";
import { DEPENDENCIES_FILE, ROADMAP_FILE } from "../../roadmap/layout.ts";

/** A change to be judged: a step's, a whole task's, or the one that `pawl prove` was given. */
export interface Comparison {
  repository: Repository;
  config: Pick<Config, "checks" | "final_checks" | "protect" | "proof" | "limits">;
  base: string;
  head: string;
  /** Paths that are no part of it, such as the plan with its ticks. */
  except: string[];
  /** The steps whose requests allow what would block. */
  asked: StepText[];
  /** It is an agent's, which must pass the git hooks as they are. */
  guardsHooks?: boolean;
}

export async function readChange({ repository: { git }, base, head, except }: Comparison): Promise<Change> {
  return {
    listing: await diff(git, base, head, except, ["--name-status", "-z"]),
    paths: (side) => git.list(["ls-tree", "-r", "-z", "--full-tree", "--name-only", side === "before" ? base : head]),
    read: async (side, path) => (await fileAt(git, side === "before" ? base : head, path))?.toString() ?? null,
    async search(side, folder, pattern) {
      const commit = side === "before" ? base : head;
      const grep = ["grep", "--files-with-matches", "--full-name", "--null", "-I", "--no-color", "-E", "-e", pattern];
      const { stdout } = await git.attempt([...grep, commit, "--", `:(top,literal)${folder}`]);
      return stdout
        .toString()
        .split("\0")
        .filter(Boolean)
        .map((path) => path.slice(commit.length + 1));
    },
  };
}

export async function readAddedLines({ repository: { git }, base, head, except }: Comparison): Promise<AddedLines> {
  return addedLines(
    await diff(git, base, head, except, ["--unified=0", "--inter-hunk-context=0", "--irreversible-delete"]),
  );
}

/** How a change weakens the checks, going by its text. `rewritten` are the cases that running showed to be no loss. */
export async function guard(comparison: Comparison, change?: Change, rewritten: TestCase[] = []): Promise<Finding[]> {
  const { config, asked } = comparison;
  // An agent that ticked another item would have it count as done.
  const protect = [...config.protect, ROADMAP_FILE, DEPENDENCIES_FILE];
  const checks = [...config.checks, ...config.final_checks];
  const hooks = comparison.guardsHooks ? await installedHookTexts(comparison.repository) : undefined;
  return guardChange(change ?? (await readChange(comparison)), {
    checks,
    protect,
    hooks,
    asked: new Asked(asked),
    rewritten,
  });
}

/** What a check is to report besides its exit code. Nothing, if the proof is off. */
export function watchOptions(
  config: Pick<Config, "proof" | "test_reports">,
  wanted: Partial<WatchOptions> = {},
): WatchOptions | undefined {
  return config.proof ? { reports: config.test_reports, cover: [], crosswise: false, ...wanted } : undefined;
}
