import { briefEvidenceOf, type CheckResult, failedTests, whereFlaky } from "../checks/result.ts";
import type { Workspace } from "../engine/workspace.ts";
import { EXIT, type Issue } from "../errors.ts";
import { SETUP_LABEL } from "../hosts/job-host.ts";
import { describeDropped, type Verdict } from "../machines/verdict.ts";
import { findingData, quoted } from "../proof/finding.ts";
import { blocks, evidenceLevel } from "../proof/proof.ts";
import { nameOf } from "../proof/test-results.ts";
import { type ProveOptions, proveRef } from "../run/prove/prove.ts";
import { describeEvidence } from "../text/evidence.ts";
import { plural, some } from "../text/phrases.ts";
import { mapStrings } from "../text/redact.ts";
import type { FindingData, ProveData, Result } from "./shapes.ts";
import { demoData } from "./view.ts";

/** `failures` tells of the red checks, in Markdown. */
export interface ProveResult extends Result<ProveData> {
  failures: string;
  /** Those of `data.findings` that block. */
  blocking: FindingData[];
  baseName: string;
}

/** Judges any change: a ref, or the checkout with its uncommitted changes. It needs no agent and no task. */
export async function prove(
  workspace: Workspace,
  ref: string | undefined,
  options: ProveOptions,
): Promise<ProveResult> {
  const {
    base,
    baseName,
    head,
    files,
    checks,
    redOnBase,
    guessed,
    newlyRed,
    proof: found,
    review,
  } = await proveRef(workspace, ref, options);
  const proof = mapStrings(found, workspace.redact);
  const red = checks.filter(({ passed }) => !passed);
  const evidence = evidenceLevel(proof, checks.length > 0 && red.length === 0);
  const describeRed = ({ label }: CheckResult) =>
    `\`${label}\` ${redOnBase.includes(label) ? "fails on the base too" : "passes on the base"}${guessed.includes(label) ? `. Pawl guessed it: set \`${label === SETUP_LABEL ? "setup" : "checks"}\` in pawl.toml if it is wrong` : ""}`;
  const issues: Issue[] = [
    ...red.map((check) => {
      const [test] = failedTests(check);
      const message = `The check \`${check.label}\` failed (${check.ending})${test ? `, first in "${nameOf(test)}"` : ""}.`;
      return { code: "CHECK_FAILED", severity: "error" as const, message };
    }),
    ...proof.findings.filter(blocks).map(({ kind, file, message }) => ({
      code: kind.toUpperCase().replace("-", "_"),
      severity: "error" as const,
      message: `The change ${message}.`,
      ...(file && { file }),
    })),
    ...objectionsOf(review),
  ];
  const data: ProveData = {
    base,
    head,
    files: files.map(workspace.redact),
    evidence,
    summary:
      red.length > 0
        ? `${plural(red.length, "check")} ${red.length > 1 ? "are" : "is"} red${proof.witness ? `; ${describeEvidence("tested", proof)}` : ""}`
        : describeEvidence(evidence, proof),
    checks: checks.map(({ label, passed }) => ({
      command: label,
      passed,
      ...(!passed && { red_on_base: redOnBase.includes(label), guessed: guessed.includes(label) }),
    })),
    tests: proof.counts,
    findings: proof.findings.map(findingData),
    notes: [
      ...red.map(describeRed),
      ...(newlyRed.length > 0 ? [workspace.redact(`${some(newlyRed.map(quoted), 5)} passed on the base`)] : []),
      ...proof.notes,
      ...(review?.dropped?.map(describeDropped) ?? []),
      ...checks.flatMap((check) =>
        check.passed && check.flaky
          ? workspace.redact(`\`${check.label}\` failed once${whereFlaky(check)}, and passed only on a second run`)
          : [],
      ),
    ],
    ...(review && { review: reviewData(review) }),
  };
  return {
    data,
    issues,
    exit: issues.length > 0 ? EXIT.failed : EXIT.done,
    failures: briefEvidenceOf(checks),
    blocking: data.findings.filter(blocks),
    baseName,
  };
}

function objectionsOf(review: Verdict | null): Issue[] {
  if (review?.verdict !== "revise" && review?.verdict !== "needs-human") return [];
  const asks = review.verdict === "revise" ? "changes" : "a person";
  return [
    { code: "NOT_APPROVED", severity: "error", message: `The reviewer asks for ${asks}. ${review.summary}`.trim() },
  ];
}

function reviewData({ verdict, summary, findings, reproduced = [], demos = [] }: Verdict): ProveData["review"] {
  return {
    ...{ verdict, summary, findings },
    ...(reproduced.length > 0 && {
      reproduced: reproduced.map(({ command, ending, output }) => ({ command, ending, output })),
    }),
    ...(demos.length > 0 && { demos: demos.map(demoData) }),
  };
}
