import * as z from "zod";
import { findOutside } from "../../../system/files.ts";
import { inert } from "../../../text/inert.ts";
import { worktreeStamp } from "./git.ts";
import { defineTool } from "./tool.ts";

/** Only time ends a command, and never silence: a test run may print nothing for many minutes. */
const TIMEOUT_SECONDS = 1200;
const LONGEST_SECONDS = 86_400;

export const bash = defineTool({
  description: "Runs a shell command at the repository's root, and gives its output and any exit code but 0.",
  input: z.object({
    command: z.string().min(1),
    timeout_seconds: z.number().optional().describe(`Default: ${TIMEOUT_SECONDS}`),
  }),
  async run({ command, timeout_seconds }, context) {
    const { root, env, confinement } = context;
    const seconds = Math.min(timeout_seconds || TIMEOUT_SECONDS, LONGEST_SECONDS);
    const shell = findOutside("bash", root, env) ?? "/bin/sh";
    // Where its input is a socket, as Node's pipes are, bash would read ~/.bashrc, which is where keys are set.
    const argv = [shell, ...(shell === "/bin/sh" ? [] : ["--norc"]), "-c", `exec 2>&1 </dev/null; ${command}`];
    const before = await worktreeStamp(context);
    const collector = context.outputs.collect();
    const { code, ended } = await context.run(argv, collector.add, { timeoutMs: seconds * 1000 });
    const output = inert(collector.finish()).trimEnd();
    const exit = code === 0 ? "" : `[Exit code ${code ?? "none: it was killed"}]`;
    const ending = ended ? `[Ended after ${seconds} seconds]` : exit;
    const hint =
      confinement &&
      /Read-only file system/i.test(output) &&
      "[In this sandbox only the worktree, caches and $TMPDIR are writable.]";
    return {
      text: [output, ending, hint].filter(Boolean).join("\n") || "(No output.)",
      error: ended || code !== 0,
      edits: (await worktreeStamp(context)) !== before,
    };
  },
});
