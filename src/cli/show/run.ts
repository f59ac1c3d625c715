import type { Show } from "../define.ts";
import { describeRun, type RunResult } from "../run-summary.ts";
import { PLAIN, showProgress } from "../show-progress.ts";

export const showRun: Show<RunResult> = {
  flags: { plain: { kind: "flag", help: PLAIN[1] } },
  async reply({ workspace, input, perform }) {
    const result = await showProgress(workspace, input, perform);
    return { ...result, text: () => describeRun(result) };
  },
};
