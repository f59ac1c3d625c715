import { command } from "../command.ts";
import { prove as proveChange } from "../prove.ts";

export const prove = command({
  name: "prove",
  summary: "show whether a change is tested, and whether it weakens any test",
  group: "daily",
  examples: ["pawl prove", "pawl prove HEAD --base HEAD~1", "pawl prove my-branch --markdown"],
  args: { ref: { kind: "text", help: "by default, the checkout with its uncommitted changes" } },
  flags: {
    base: {
      kind: "text",
      value: "ref",
      help: "the commit to compare with; by default, where the branch left the target, such as main",
    },
    review: { kind: "flag", help: "have an agent review the change too, in one call" },
    mutants: { kind: "flag", help: "break changed lines one at a time, and show those that no test needs" },
    mayWeaken: { kind: "list", value: "thing", help: "a file, folder, test or script that the change may weaken" },
  },
  handle: ({ ref, ...flags }, { workspace, signal, onProgress }) =>
    proveChange(workspace, ref, { ...flags, signal, onProgress }),
});
