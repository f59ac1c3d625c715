import { EXIT, type Issue, PawlError } from "../../errors.ts";
import { type Diagnostic, type Level, validatePlan } from "../../plan/validate.ts";
import { examinePlanFile, knownPlanFiles, locatePlan } from "../../plan-files/read.ts";
import { plural } from "../../text/phrases.ts";
import { paint } from "../paint.ts";
import { describeIssue, type Reply } from "../reply.ts";

interface Verdict {
  path: string;
  summary: string;
  issues: Issue[];
  diagnostics: (Diagnostic & { file: string })[];
  isMissing?: boolean;
}

export function validate(names: string[], flags: { level: Level; strict?: boolean }): Reply {
  const plans = names.length > 0 ? names : knownPlanFiles();
  if (plans.length === 0) {
    throw new PawlError("USAGE", "Name a plan, as in `pawl validate feature.md`.", { exit: EXIT.usage });
  }
  const verdicts = plans.map((name) => judge(name, flags.strict ? "strict" : flags.level));
  const files = verdicts.map(({ path, issues, diagnostics }) => {
    const count = (wanted: string) => issues.filter(({ severity }) => severity === wanted).length;
    const counts = {
      error_count: count("error"),
      warning_count: count("warning"),
      diagnostic_count: diagnostics.length,
    };
    return { path, valid: counts.error_count === 0, ...counts };
  });
  const lines = () =>
    files.flatMap(({ path, valid, error_count, warning_count }, index) => {
      const { summary = "", diagnostics = [] } = verdicts[index] ?? {};
      const notes = [
        summary,
        error_count && plural(error_count, "error"),
        warning_count && plural(warning_count, "warning"),
      ];
      return [
        `${path}: ${valid ? paint("green", "valid") : paint("red", "invalid")} (${notes.filter(Boolean).join(", ")})`,
        ...diagnostics.map((diagnostic) => describeIssue({ ...diagnostic, severity: "info" })),
      ];
    });
  const isValid = files.every(({ valid }) => valid);
  return {
    data: { files, diagnostics: verdicts.flatMap(({ diagnostics }) => diagnostics) },
    issues: verdicts.flatMap(({ issues }) => issues),
    exit: verdicts.some(({ isMissing }) => isMissing) ? EXIT.usage : isValid ? EXIT.done : EXIT.failed,
    text: () => lines().join("\n"),
  };
}

/** A file that cannot be read is one more verdict, so that the others are still checked. */
function judge(name: string, level: Level): Verdict {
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
