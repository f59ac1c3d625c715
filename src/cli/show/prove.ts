import type { ProveResult } from "../../api/prove.ts";
import { EXIT } from "../../errors.ts";
import type { Show } from "../define.ts";
import { interruptible } from "../interrupt.ts";
import { proofAsMarkdown, proofAsText } from "../proof-summary.ts";
import type { Reply } from "../reply.ts";
import { sayProgress } from "../show-progress.ts";

export const showProve: Show<ProveResult> = {
  flags: { markdown: { kind: "flag", help: "print Markdown, as for a CI job's summary" } },
  reply: ({ perform, input: { json, markdown } }) =>
    interruptible(async (signal): Promise<Reply> => {
      try {
        const result = await perform({ signal, onProgress: sayProgress });
        // The text names each issue already.
        return {
          ...result,
          issues: json ? result.issues : [],
          text: () => (markdown ? proofAsMarkdown : proofAsText)(result),
        };
      } catch (error) {
        if (!signal.aborted) throw error;
        return { data: {}, text: () => "Interrupted.", exit: EXIT.interrupted };
      }
    }),
};
