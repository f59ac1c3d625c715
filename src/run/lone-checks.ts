import { randomUUID } from "node:crypto";
import { existsSync, readdirSync, rmdirSync } from "node:fs";
import { join } from "node:path";
import type { CheckResult } from "../checks/result.ts";
import type { Config } from "../config/config.ts";
import type { Workspace } from "../engine/workspace.ts";
import { type Repository, readHabits } from "../git/repository.ts";
import { removeWorktreeFolder } from "../git/worktree-folders.ts";
import type { BoundaryTerms } from "../hosts/boundary.ts";
import { CheckGate } from "../hosts/check-gate.ts";
import { commandSettings } from "../hosts/commands.ts";
import type { CheckOrder, JobHandle } from "../hosts/job-host.ts";
import { LocalJobHost } from "../hosts/local-job-host.ts";
import { Pool, type PoolOptions, unusedSlotNumber } from "../hosts/pool.ts";
import { verdictsOf } from "../jobs/proof/verdict.ts";
import { type Command, plainCommand } from "../plan/plan.ts";
import type { Slot } from "../store/worktrees.ts";
import { identify } from "../system/processes.ts";
import { prepareCopies } from "./preflight.ts";

export type Checker = (
  commit: string,
  commands: Command[],
  how: Omit<CheckOrder, "step" | "commit" | "commands">,
) => Promise<CheckResult[]>;

/** Runs checks on `head` where no task's job can, in a new worktree. A flake is judged against `base`. */
export async function checkAlone(
  workspace: Workspace,
  config: Config,
  terms: BoundaryTerms,
  { base, head, checks, signal }: { base: string; head: string; checks: string[]; signal?: AbortSignal },
): Promise<CheckResult[]> {
  const { repository } = workspace;
  const { slot, shared } = await loneWorktree(repository);
  try {
    const { check } = await loneHost(workspace, config, terms, shared, { signal });
    const commands = checks.map(plainCommand);
    const run = (commit: string, repeat?: CheckOrder["repeat"]) =>
      check(commit, commands, { tolerated: checks, repeat });
    return await verdictsOf(await check(head, commands, { tolerated: [] }), { repository, base, head, red: [], run });
  } finally {
    await removeWorktrees(repository, slot.path);
  }
}

/** What a pool needs in order to hold one worktree that is no task's. `notices` gathers what it has to say. */
export async function loneWorktree(repository: Repository) {
  const slot: Slot = {
    number: unusedSlotNumber(repository),
    path: join(repository.poolFolder, `prove-${process.pid}-${randomUUID().slice(0, 8)}`),
    setup: null,
  };
  const notices: string[] = [];
  const shared = {
    repository,
    // Nothing is committed here, so no hook is needed.
    habits: { ...(await readHabits(repository)), hooksPath: null },
    task: "prove",
    registry: { list: () => [slot], add: () => slot, save() {}, remove() {} },
    onRescue() {},
    onNotice: (message: string) => void notices.push(message),
  };
  return { slot, notices, shared };
}

/** A host for jobs that are no task's, the handle for them, and a way to run checks there. */
export async function loneHost(
  workspace: Workspace,
  config: Config,
  terms: BoundaryTerms,
  shared: Omit<PoolOptions, "setup" | "copies">,
  { signal = new AbortController().signal, onProgress }: { signal?: AbortSignal; onProgress?(message: string): void },
) {
  const { copies } = await prepareCopies(workspace, config);
  // Without a lockfile, only the user's checkout shows that there are packages to install.
  const setup = config.laterSetup?.(workspace.repository.root) ?? config.setup;
  const pool = new Pool({ ...shared, setup, copies });
  const host = new LocalJobHost({
    ...(await commandSettings(workspace, config, terms)),
    task: "prove",
    pool,
    checkGate: new CheckGate(workspace.repository.commonDir, config.check_jobs),
    silenceMs: config.limits.silence_minutes * 60_000,
  });
  const handle: JobHandle = {
    id: 0,
    signal,
    owner: { tag: `${workspace.tag}/job`, record() {} },
    onActivity: (activity) => activity.type === "tool" && onProgress?.(`setting up: ${activity.input}`),
    onUsage: () => true,
    onPlace() {},
  };
  const check: Checker = (commit, commands, how) => host.check({ step: null, commit, commands, ...how }, handle);
  return { host, handle, check };
}

/** Removes this run's worktree, and any that a killed one left. None ever holds work. */
export async function removeWorktrees(repository: Repository, own: string): Promise<void> {
  const { poolFolder } = repository;
  if (!existsSync(poolFolder)) return;
  for (const name of readdirSync(poolFolder)) {
    const [path, pid] = [join(poolFolder, name), /^prove-(\d+)-\w+(?:\.new)?$/.exec(name)?.[1]];
    if (path === own || (pid && !identify(Number(pid)))) await removeWorktreeFolder(repository, path);
  }
  try {
    rmdirSync(poolFolder);
  } catch {
    // A task has worktrees in it.
  }
}
