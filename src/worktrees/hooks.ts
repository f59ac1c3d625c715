import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { CheckOptions } from "../checks/run.ts";
import type { Worktree } from "../git/worktree.ts";
import { isExecutable } from "../system/files.ts";
import { runShell } from "../system/launch.ts";
import { shellWord } from "../text/phrases.ts";
import type { Refusal } from "./job-host.ts";

/** Commits what is staged, under the user's hooks. Gives a hook's refusal, or null. */
export async function commitWithHooks(
  worktree: Worktree,
  { message, sign }: { message: string; sign: boolean },
  options: CheckOptions,
): Promise<Refusal | null> {
  const { gitDir, withHooks: git } = worktree;
  const file = join(gitDir, "PAWL_MESSAGE");
  writeFileSync(file, message);
  const args = ["commit", "--quiet", sign ? "--gpg-sign" : "--no-gpg-sign", "--cleanup=whitespace", "--file", file];
  const line = `exec git ${[...git.settings, ...(await wrapHooks(worktree)), ...args].map(shellWord).join(" ")}`;
  const { code, output, timedOut } = await runShell(line, { ...options, maxChars: 12_000 });
  options.signal?.throwIfAborted();
  if (code === 0) return null;
  const evidence = options.redact(output);
  if (code !== 1 && !timedOut) throw git.failure(args, { stderr: evidence });
  return { kind: "hook", summary: `a git hook ${timedOut ? "ran out of time" : "refused the commit"}`, evidence };
}

/**
 * In a linked worktree, and not in the user's checkout, git hands its hooks GIT_DIR. One that makes a scratch repository,
 * as a test suite may, would then write to the real one. So each hook is started by a script that takes that away. Gives
 * the setting that names those scripts, which they take away too.
 */
async function wrapHooks({ path, gitDir, withHooks }: Worktree): Promise<string[]> {
  const folder = resolve(path, await withHooks.text(["rev-parse", "--git-path", "hooks"]));
  const names = existsSync(join(folder, "/")) ? readdirSync(folder) : [];
  const hooks = names.filter((name) => !name.includes(".") && isExecutable(join(folder, name)));
  if (hooks.length === 0) return [];
  const wrappers = join(gitDir, "pawl-hooks");
  rmSync(wrappers, { recursive: true, force: true });
  mkdirSync(wrappers);
  for (const name of hooks) {
    const script = `#!/bin/sh
unset GIT_DIR GIT_INDEX_FILE
GIT_CONFIG_PARAMETERS=\${GIT_CONFIG_PARAMETERS% ?core.hooksPath?=*}
exec ${shellWord(join(folder, name))} "$@"
`;
    writeFileSync(join(wrappers, name), script, { mode: 0o755 });
  }
  return ["-c", `core.hooksPath=${wrappers}`];
}
