// Without a sandbox, a client in a linked worktree can reach the user's stash and hooks. Nothing tells its doing from the
// user's own, so Pawl puts nothing back. It keeps what would be lost, and asks.
import { join } from "node:path";
import { rescueRef, setRef } from "../git/refs.ts";
import type { Repository } from "../git/repository.ts";
import { filesUnder, readIfPresent } from "../system/files.ts";
import { digest } from "../text/digest.ts";
import { some } from "../text/phrases.ts";
import type { Refusal } from "./job-host.ts";

/** Call the function that it gives when the agent has ended. That gives a reason to hold the step, or null. */
export async function watchUsersGit(repository: Repository, task: string): Promise<() => Promise<Refusal | null>> {
  const before = await look(repository);
  return async () => {
    const now = await look(repository);
    const gone = before.stash.filter((commit) => !now.stash.includes(commit));
    const refs = await Promise.all(gone.map((commit) => setRef(repository.git, rescueRef(task, commit), commit)));
    const changes = [
      ...(refs.length > 0 ? [`your stash lost an entry, which is kept on ${some(refs)}`] : []),
      ...(now.hooks === before.hooks ? [] : ["your git hooks changed"]),
    ];
    if (changes.length === 0) return null;
    const summary = `while an agent worked with no sandbox, ${changes.join(", and ")}. If that was you, retry`;
    return { kind: "denied", summary, evidence: "Leave the stash, the hooks and git's settings alone." };
  };
}

async function look({ git, commonDir }: Repository): Promise<{ stash: string[]; hooks: string }> {
  const [stash, hooksPath] = await Promise.all([
    git.list(["stash", "list", "-z", "--format=%H"]),
    git.ask(["config", "core.hooksPath"]),
  ]);
  const hooks = filesUnder(join(commonDir, "hooks"), /./).map((file) => `${file} ${readIfPresent(file)}`);
  return { stash, hooks: digest([hooksPath, ...hooks].join("\0")) };
}
