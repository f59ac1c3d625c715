import picomatch from "picomatch";
import type { Asked } from "./asked.ts";
import { type Finding, weakened } from "./finding.ts";
import { type Change, ChangedFiles } from "./guard/change.ts";
import { guardHooks, hookCommands } from "./guard/hooks.ts";
import { guardTypeChecks, guardWorkspaces } from "./guard/project-settings.ts";
import { reachOf } from "./guard/reach.ts";
import { guardRunnerSettings } from "./guard/runner-settings.ts";
import { guardScripts } from "./guard/scripts.ts";
import type { TestCase } from "./guard/test-files.ts";
import { guardTests } from "./guard/tests.ts";

export type { Change };

export interface GuardRules {
  /** The configured checks, whose scripts are protected. */
  checks: string[];
  /** Further paths to protect, as globs. */
  protect: string[];
  asked: Asked;
  /** The texts of the user's installed hooks, if the hooks are to be guarded too. */
  hooks?: string[];
  /** The cases that have no successor in the text, and that running showed to be no loss. */
  rewritten: TestCase[];
}

/** Every way in which a change weakens the checks, beyond what was asked for. */
export async function guardChange(change: Change, rules: GuardRules): Promise<Finding[]> {
  const files = new ChangedFiles(change);
  const { asked, hooks } = rules;
  const reach = await reachOf(rules.checks, files, hooks && (await hookCommands(files, hooks)));
  const findings = [
    ...guardPaths(files, rules.protect, asked),
    ...(await guardTests(files, reach, asked, rules.rewritten)),
    ...(await guardScripts(files, reach, asked)),
    ...(hooks ? await guardHooks(files, asked) : []),
    ...(await guardRunnerSettings(files, asked)),
    ...(await guardWorkspaces(files, asked)),
    ...(await guardTypeChecks(files, reach, asked)),
  ];
  return [...new Map(findings.map((finding) => [finding.message, finding])).values()];
}

/** `pawl.toml` and the protected paths may not change at all. A folder protects all that it holds. */
function guardPaths(files: ChangedFiles, protect: string[], asked: Asked): Finding[] {
  const globs = protect.map((glob) => glob.replace(/^\.?\/|\/$/g, "")).filter(Boolean);
  const isProtected = picomatch(
    globs.flatMap((glob) => [glob, `${glob}/**`]),
    { dot: true },
  );
  return files.all.flatMap(({ before, after }) => {
    const path = [before, after].find((side) => side !== null && (side === "pawl.toml" || isProtected(side)));
    if (!path || asked.file("edit", path)) return [];
    const verb = path === before ? fateOf(before, after) : "adds";
    return weakened(path, path === "pawl.toml" ? `${verb} pawl.toml` : `${verb} the protected file ${path}`);
  });
}

function fateOf(before: string, after: string | null): string {
  if (after === null) return "deletes";
  return after === before ? "edits" : "moves";
}
