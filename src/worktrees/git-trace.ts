// Git can write down each command that it runs. Agents, hooks and checks have it do so, so that Pawl can tell what they
// did to the repository from what the user did at the same time.
import { appendFileSync, existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gitDirOf } from "../git/locate.ts";
import type { Repository } from "../git/repository.ts";
import { Worktree } from "../git/worktree.ts";
import { worktreeRecords } from "../git/worktree-folders.ts";
import { readIfPresent } from "../system/files.ts";

const FILE = "pawl-trace";

export interface Trace {
  /** The commit that the worktree was at when the trace began. */
  start: string;
  /** `line` holds the arguments, and `folder` is the top of the checkout that the command ran in. */
  commands: { name: string; line: string; folder: string }[];
}

export function traceEnvironment(worktree: string): NodeJS.ProcessEnv {
  const file = join(gitDirOf(worktree) ?? worktree, FILE);
  return existsSync(file) ? { GIT_TRACE2: file, GIT_TRACE2_BRIEF: "1" } : {};
}

export function beginTrace({ gitDir }: Worktree, start: string): void {
  writeFileSync(join(gitDir, FILE), `${start}\n`);
}

export function endTrace({ gitDir }: Worktree): void {
  rmSync(join(gitDir, FILE), { force: true });
}

/** For an agent that Pawl did not start, and whose command shows only by its effect. */
export function addToTrace({ gitDir }: Worktree, name: string, args: string): void {
  appendFileSync(join(gitDir, FILE), `version\nstart git ${name} ${args}\ncmd_name ${name}\n`);
}

export function readTrace({ gitDir }: Worktree): Trace | null {
  const [start, ...entries] =
    readIfPresent(join(gitDir, FILE))
      ?.toString()
      .split(/\nversion\b/) ?? [];
  const commands = entries.map((entry) => {
    const field = (name: string) => new RegExp(`^${name} (.*)`, "m").exec(entry)?.[1] ?? "";
    return { name: field("cmd_name").split(" ")[0] ?? "", line: field("start"), folder: field("worktree") };
  });
  return start ? { start: start.trim(), commands } : null;
}

/** Every worktree of the repository that has a trace, whichever process it serves. */
export function tracedWorktrees(repository: Repository): (Trace & { worktree: Worktree })[] {
  return worktreeRecords(repository).flatMap(({ path, gitDir }) => {
    const worktree = new Worktree(repository, path, gitDir);
    const trace = readTrace(worktree);
    return trace ? { ...trace, worktree } : [];
  });
}
