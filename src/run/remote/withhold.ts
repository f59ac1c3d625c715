import type { Git } from "../../git/git.ts";
import { commitTree, fileAt, treeOf, withFile } from "../../git/objects.ts";
import type { WorkOrder, WorkReport } from "../../hosts/job-host.ts";
import type { SecretGate } from "../../jobs/secrets/gate.ts";
import { secretsToRemove } from "../../jobs/secrets/in-task.ts";
import { messagesOf } from "../../proof/finding.ts";
import { some } from "../../text/phrases.ts";

/**
 * A report that a worker may push, which it does before the coordinator can judge it. Work that holds a secret is
 * refused, and only its other files travel. The commit itself stays on `ref`.
 */
export async function withoutSecrets(
  { git, gate }: { git: Git; gate: SecretGate },
  { edit }: WorkOrder,
  report: WorkReport,
  ref: string,
): Promise<WorkReport> {
  const { work } = report;
  if (!work || work.commit === work.base) return report;
  const { base } = work;
  const parents = edit?.merge ? [base, edit.merge] : [base];
  const findings = await gate.judge([work.commit], parents);
  if (findings.length === 0) return report;

  const withheld = work.files.filter((path) => findings.some(({ file }) => file === path));
  let { tree } = work;
  for (const path of withheld) tree = await withFile(git, tree, path, await fileAt(git, base, path));
  const commit = await commitTree(git, { tree, parents, message: "Unfinished work\n" });
  const isClean = (await gate.judge([commit], parents)).length === 0;
  const again = isClean ? withheld : ["any file"];
  return {
    ...report,
    work: isClean
      ? { base, commit, tree, files: work.files.filter((path) => !withheld.includes(path)) }
      : { base, commit: base, tree: await treeOf(git, base), files: [] },
    refusal: {
      // As after a hook's refusal, the next coder may reword the message, and nobody can approve the snapshot.
      kind: "hook",
      summary: `the change ${some(messagesOf(findings), 3)}, so the worker keeps it on ${ref}`,
      evidence: `${secretsToRemove(findings)}${again.length > 0 ? `\n\nThe worktree does not have your edits to ${some(again)}. Make them again.` : ""}`,
    },
  };
}
