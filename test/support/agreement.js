/** Where what Pawl says of a task, as `--json` gives it, is not what git has. */
export function disagreements(box, { branch, target, merged, steps }) {
  const where = merged ? target : branch;
  const log = box.git(
    "log",
    "--topo-order",
    "--reverse",
    "--format=%H%x00%(trailers:key=Pawl-Step,valueonly)%x00%b%x01",
    where,
  );
  const present = new Map();
  for (const [commit, step, body] of log.split("\x01").map((entry) => entry.trim().split("\0"))) {
    const reverted = /This reverts commit (\w+)/.exec(body ?? "")?.[1];
    if (reverted) present.delete(reverted);
    else if (step?.trim()) present.set(commit, step.trim());
  }
  const anchors = [...present.values()];
  return steps.flatMap(({ anchor, status, commit }) => {
    if (anchor.startsWith("revert-")) return [];
    if (status === "completed")
      return !commit || present.has(commit) ? [] : `${anchor} is completed, and not on ${where}`;
    return anchors.includes(anchor) ? `${anchor} is ${status}, and on ${where}` : [];
  });
}
