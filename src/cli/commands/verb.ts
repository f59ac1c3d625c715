import { type Command, Option } from "@commander-js/extra-typings";
import type { Result } from "../../api/shapes.ts";
import { examples, type GlobalFlags, type Reply } from "../reply.ts";

export const OWNER = ["--worktree <owner>", "the owner: the path of your worktree, or any name"] as const;
export const TOKEN = ["--token <token>", "the token from `state claim`; a stale one is refused"] as const;
export const PLAN = ["<plan>", "the plan's file, or the task's name"] as const;

/** A command for agents that drive themselves. Each takes `--quiet`, which leaves only its issues and its exit code. */
export function verb(
  parent: Command<[], Record<never, never>, GlobalFlags>,
  name: string,
  description: string,
  ...lines: string[]
) {
  return (
    parent
      .command(name)
      .description(description)
      .addHelpText("after", examples(...lines))
      .option("-q, --quiet", "print only warnings and errors")
      // Scripts written for tugtool pass it. There is nothing more to print.
      .addOption(new Option("-v, --verbose").hideHelp())
  );
}

/** A reply whose text is made from its result. */
export async function saying<Done extends Result<object>>(
  done: Done | Promise<Done>,
  describe: (result: Done) => string,
): Promise<Reply> {
  const result = await done;
  return { ...result, text: () => describe(result) };
}
