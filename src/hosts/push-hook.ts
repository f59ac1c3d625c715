import { join, resolve } from "node:path";
import type { CheckResult } from "../checks/result.ts";
import { runCheck } from "../checks/run.ts";
import { inThrowaway } from "../git/throwaway.ts";
import { plainCommand } from "../plan/plan.ts";
import { isExecutable, pathWithin } from "../system/files.ts";
import { shellWord } from "../text/phrases.ts";
import { type CommandSite, commandOptions } from "./commands.ts";
import { renewGenerated, showHooks } from "./hooks.ts";
import type { Push } from "./job-host.ts";

const LABEL = "your pre-push hook";

/** Runs the user's `pre-push` hook on the commit in the worktree. `setupFailure` is the output of a setup that failed. */
export async function runPushHook(site: CommandSite, push: Push, setupFailure: string | null): Promise<CheckResult> {
  const { worktree } = site;
  const notRun = (ending: string, output = "") => ({
    label: LABEL,
    passed: false,
    flaky: false,
    ending,
    output,
    durationMs: 0,
  });
  if (setupFailure) return notRun("the setup that it needs failed", setupFailure);
  const commit = await worktree.head();
  const folder = resolve(worktree.path, await worktree.withHooks.text(["rev-parse", "--git-path", "hooks"]));
  const inner = pathWithin(worktree.path, folder);
  if (inner) await renewGenerated(worktree, inner, commit);
  const hook = join(folder, "pre-push");
  if (!isExecutable(hook)) return notRun("a new worktree lacks it; commit it, or have `setup` make it");

  const ref = `refs/heads/${push.branch}`;
  const input = `${ref} ${commit} ${ref} ${push.from ?? "0".repeat(commit.length)}`;
  const line = `printf '%s\\n' ${shellWord(input)} | ${[hook, push.remote, push.url].map(shellWord).join(" ")}`;
  const run = () => {
    showHooks(worktree, folder);
    const options = commandOptions(site, "git push", { hooks: folder });
    // Git LFS has no login here, so its files go with the push itself.
    return runCheck(plainCommand(line), { ...options, env: { ...options.env, GIT_LFS_SKIP_PUSH: "1" } });
  };
  return { ...(await inThrowaway(worktree, run, push.branch)), label: LABEL };
}
