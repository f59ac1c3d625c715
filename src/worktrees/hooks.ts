import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { CheckOptions } from "../checks/run.ts";
import type { Worktree } from "../git/worktree.ts";
import { runShell } from "../system/launch.ts";
import { shellWord } from "../text/phrases.ts";
import type { Refusal } from "./job-host.ts";

/** Commits what is staged, under the user's hooks. Gives a hook's refusal, or null. */
export async function commitWithHooks(
  { gitDir, withHooks: git }: Worktree,
  { message, sign }: { message: string; sign: boolean },
  options: CheckOptions,
): Promise<Refusal | null> {
  const file = join(gitDir, "PAWL_MESSAGE");
  writeFileSync(file, message);
  const args = ["commit", "--quiet", sign ? "--gpg-sign" : "--no-gpg-sign", "--cleanup=whitespace", "--file", file];
  const line = `exec git ${[...git.settings, ...args].map(shellWord).join(" ")}`;
  const { code, output, timedOut } = await runShell(line, { ...options, maxChars: 12_000 });
  options.signal?.throwIfAborted();
  if (code === 0) return null;
  const evidence = options.redact(output);
  if (code !== 1 && !timedOut) throw git.failure(args, { stderr: evidence });
  return { kind: "hook", summary: `a git hook ${timedOut ? "ran out of time" : "refused the commit"}`, evidence };
}
