import type { Evidence, Proof } from "../proof/proof.ts";
import { oneLine } from "./inert.ts";
import { plural } from "./phrases.ts";

const WEAKNESSES = {
  "missing-name": ", but only because a name is missing",
  "only-looks": ", but it only looks at files",
};

/** Evidence in words, such as "`slug joins spaces` fails without this change". */
export function describeEvidence(evidence: Evidence, proof: Pick<Proof, "witness" | "counts"> | null): string {
  if (evidence === "declared") return "marked as done, and not checked by Pawl";
  if (evidence === "unchecked") return "no check has passed on it";
  if (!proof?.witness) {
    const tests = proof?.counts ? ` (${plural(proof.counts.passed, "test")})` : "";
    return `the checks pass${tests}, but no test was seen to fail without the change`;
  }
  const { name, others, onlyLoading, byExitCode, weakness } = proof.witness;
  if (byExitCode) return `\`${oneLine(name, 100)}\` fails without this change, going by its exit code alone`;
  const subject = `\`${oneLine(name, 100)}\`${others > 0 ? ` and ${plural(others, "other test")}` : ""}`;
  if (onlyLoading) return `${subject} cannot load without this change`;
  return `${subject} ${others > 0 ? "fail" : "fails"} without this change${weakness ? WEAKNESSES[weakness] : ""}`;
}

export function describeCounts({ passed, failed, skipped, added }: NonNullable<Proof["counts"]>): string {
  const rest = [failed && `${failed} failed`, skipped && `${skipped} skipped`, added && `${added} new`];
  return [`${plural(passed, "test")} passed`, ...rest].filter(Boolean).join(", ");
}

export const CRITERION_WORDS = {
  broken: "its command fails on the final tree",
  proven: "Pawl ran its command, and it passed",
  judged: "on a reviewer's word",
  disputed: "the reviewer agreed that its command is wrong",
  manual: "for a person to check",
  open: "nothing has shown it",
};

/** Such as "1 broken, 4 proven, 2 judged". */
export function describeCriteria(criteria: readonly { status: keyof typeof CRITERION_WORDS }[]): string {
  return Object.keys(CRITERION_WORDS)
    .map((status) => ({ status, count: criteria.filter((criterion) => criterion.status === status).length }))
    .flatMap(({ status, count }) => (count > 0 ? `${count} ${status}` : []))
    .join(", ");
}
