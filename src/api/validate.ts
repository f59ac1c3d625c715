import { EXIT, type Issue, PawlError, usageError } from "../errors.ts";
import { type Diagnostic, type Level, validatePlan } from "../plan/validate.ts";
import { examinePlanFile, knownPlanFiles, locatePlan } from "../plan-files/read.ts";
import { plural } from "../text/phrases.ts";

interface Judged {
  path: string;
  summary: string;
  issues: Issue[];
  diagnostics: (Diagnostic & { file: string })[];
  isMissing?: boolean;
}

/** Checks plans. By default, all that are in the folders where plans are kept. */
export function validate(names: string[], level: Level) {
  const plans = names.length > 0 ? names : knownPlanFiles();
  if (plans.length === 0) throw usageError("Name a plan, as in `pawl validate feature.md`.");
  const verdicts = plans.map((name) => judge(name, level));
  const files = verdicts.map(({ path, issues, diagnostics }) => {
    const count = (wanted: string) => issues.filter(({ severity }) => severity === wanted).length;
    const counts = {
      error_count: count("error"),
      warning_count: count("warning"),
      diagnostic_count: diagnostics.length,
    };
    return { path, valid: counts.error_count === 0, ...counts };
  });
  const exit = files.every(({ valid }) => valid) ? EXIT.done : EXIT.failed;
  return {
    data: { files, diagnostics: verdicts.flatMap(({ diagnostics }) => diagnostics) },
    issues: verdicts.flatMap(({ issues }) => issues),
    exit: verdicts.some(({ isMissing }) => isMissing) ? EXIT.usage : exit,
    verdicts,
  };
}

/** A file that cannot be read is one more verdict, so that the others are still checked. */
function judge(name: string, level: Level): Judged {
  try {
    const path = locatePlan(name);
    const examined = examinePlanFile(path);
    const { issues, diagnostics } = validatePlan(examined, level);
    return {
      path,
      summary: plural(examined.plan.steps.length, "step"),
      issues: issues.map((issue) => ({ ...issue, file: path })),
      diagnostics: diagnostics.map((diagnostic) => ({ ...diagnostic, file: path })),
    };
  } catch (error) {
    if (!(error instanceof PawlError)) throw error;
    return { path: name, summary: "", issues: error.issues, diagnostics: [], isMissing: error.exit === EXIT.usage };
  }
}
