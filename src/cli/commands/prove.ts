import { prove } from "../../api/prove.ts";
import { EXIT } from "../../errors.ts";
import { here } from "../here.ts";
import { interruptible } from "../interrupt.ts";
import { paint, print } from "../paint.ts";
import { proofAsMarkdown, proofAsText } from "../proof-summary.ts";
import type { Program, Reply } from "../reply.ts";
import { examples, replying } from "../reply.ts";

export function defineProve(program: Program): void {
  program
    .command("prove")
    .description("show whether a change is tested, and whether it weakens any test")
    .argument("[ref]", "by default, the checkout with its uncommitted changes")
    .option("--base <ref>", "the commit to compare with; by default, where the branch left the target, such as main")
    .option(
      "--may-weaken <thing>",
      "a file, folder, test or script that the change may weaken; repeat it for more",
      (thing, others: string[]) => [...others, thing],
      [],
    )
    .option("--markdown", "print Markdown, as for a CI job's summary")
    .addHelpText("after", examples("pawl prove", "pawl prove HEAD --base HEAD~1", "pawl prove my-branch --markdown"))
    .action(
      replying((ref, { base, mayWeaken, markdown }, command) =>
        interruptible(async (signal): Promise<Reply> => {
          const onProgress = (message: string) => print(process.stderr, paint("dim", `${message}…`));
          try {
            const result = await prove(here(), ref, { base, mayWeaken, signal, onProgress });
            // The text names each issue already.
            const issues = command.optsWithGlobals().json ? result.issues : [];
            return { ...result, issues, text: () => (markdown ? proofAsMarkdown : proofAsText)(result) };
          } catch (error) {
            if (!signal.aborted) throw error;
            return { data: {}, text: () => "Interrupted.", exit: EXIT.interrupted };
          }
        }),
      ),
    );
}
