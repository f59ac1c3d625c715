import { briefEvidenceOf, type CheckResult, failedTests } from "../checks/result.ts";
import type { Workspace } from "../engine/workspace.ts";
import { EXIT, type Issue } from "../errors.ts";
import { SETUP_LABEL } from "../hosts/job-host.ts";
import { findingData } from "../proof/finding.ts";
import { blocks, evidenceLevel } from "../proof/proof.ts";
import { nameOf } from "../proof/test-results.ts";
import { type ProveOptions, proveRef } from "../run/prove/prove.ts";
import { describeEvidence } from "../text/evidence.ts";
import { plural } from "../text/phrases.ts";
import { mapStrings } from "../text/redact.ts";
import type { FindingData, ProveData, Result } from "./shapes.ts";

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
    proof: found,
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
      ...proof.notes,
      ...checks.flatMap(({ label, passed, flaky }) =>
        passed && flaky ? `\`${label}\` passed only on a second run` : [],
      ),
    ],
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
