// The boundary around a repository's jobs, and what it lets each do in the git directory.

import { join } from "node:path";
import { keyNamesOf } from "../agents/roster.ts";
import type { Config } from "../config/config.ts";
import { PawlError } from "../errors.ts";
import { mainCheckoutOf } from "../git/locate.ts";
import type { Repository } from "../git/repository.ts";
import { throwawayOf } from "../git/throwaway.ts";
import type { Worktree } from "../git/worktree.ts";
import { worktreeRecords } from "../git/worktree-folders.ts";
import { Boundary, type Place } from "../system/boundary/boundary.ts";
import { holdsLogin } from "../system/boundary/credentials.ts";
import type { Untracked } from "../system/boundary/untracked.ts";
import { pawlHome } from "../system/environment.ts";
import { pathWithin, withoutLinks } from "../system/files.ts";
import { findSandbox, howToGetSandbox, type Rule } from "../system/sandbox.ts";

/** What the settings and the task say of the boundary. It is plain data, and holds no secret. */
export interface BoundaryTerms extends Pick<Config, "env" | "writable" | "sandbox"> {
  keyNames: string[];
  /** The goal is an issue by someone without write access. */
  isStrangers: boolean;
}

export function termsOf(config: Config, isStrangers = false): BoundaryTerms {
  const { env, writable, sandbox } = config;
  return { env, writable, sandbox, keyNames: keyNamesOf(config), isStrangers };
}

/** It throws if there is no sandbox and the terms need one. */
export async function openBoundary(
  { repository, env }: { repository: Repository; env: NodeJS.ProcessEnv },
  terms: BoundaryTerms,
): Promise<Boundary> {
  const [found, signing] = await Promise.all([
    terms.sandbox === false ? { none: "pawl.toml has `sandbox = false`" } : findSandbox(env),
    repository.git.ask(["config", "--global", "--includes", "--type=bool", "--get-regexp", "^(commit|tag).gpgsign$"]),
  ]);
  if ("none" in found && (terms.sandbox ?? terms.isStrangers)) {
    const who = terms.sandbox ? "pawl.toml asks for a sandbox" : "Work on a stranger's issue needs a sandbox";
    const otherwise = "Or, to run jobs with all of your rights, set `sandbox = false` in pawl.toml.";
    throw new PawlError("NO_SANDBOX", `${who}, and ${found.none}. ${howToGetSandbox()} ${otherwise}`);
  }
  const checkouts = usersCheckouts(repository, env);
  return new Boundary({
    env,
    sandbox: found,
    checkouts,
    untracked: "none" in found ? [] : await Promise.all(checkouts.map((path) => untrackedIn(repository, path))),
    commonDir: repository.commonDir,
    listed: terms.env,
    writable: terms.writable,
    keyNames: terms.keyNames,
    signsEverywhere: / true$/m.test(signing ?? ""),
    mayUseDocker: !terms.isStrangers,
    isWaived: terms.sandbox === false,
  });
}

async function untrackedIn({ git }: Repository, checkout: string): Promise<Untracked> {
  // The folder of a checkout may have been deleted.
  const paths = await git.list(["-C", checkout, "ls-files", "--others", "--directory", "-z"]).catch(() => []);
  return { checkout, paths };
}

/** The user may have several, and Pawl may have been started in a worktree of its own. */
function usersCheckouts(repository: Repository, env: NodeJS.ProcessEnv): [string, ...string[]] {
  const { root, commonDir } = repository;
  const pawls = withoutLinks(join(pawlHome(env), "worktrees"));
  const main = mainCheckoutOf(commonDir) ?? root;
  const all = new Set([root, main, ...worktreeRecords(repository).map(({ path }) => path)]);
  const [first = root, ...others] = [...all].filter((path) => pathWithin(pawls, path) === null);
  return [first, ...others];
}

/**
 * A `command` sees of the git directory only what its throwaway repository borrows. An `agent` may read it all. A
 * command that is `linked` has no throwaway repository, and may write only objects, and its worktree's index and HEAD.
 */
export function jobPlaceOf(
  worktree: Worktree,
  number: number | undefined,
  kind: "command" | "agent" | "linked",
): Place {
  const { path, gitDir, repository } = worktree;
  const common = (name: string) => join(repository.commonDir, name);
  const own = (name: string) => join(gitDir, name);
  const read = (paths: string[]) => paths.map((each): Rule => [each, "read"]);
  const write = (paths: string[]) => paths.map((each): Rule => [each, "write"]);
  const throwaway = write([throwawayOf(worktree), own("modules")]);
  const rules: Record<typeof kind, Rule[]> = {
    command: [[repository.commonDir, "hide"], ...read(["objects", "lfs", "hooks"].map(common)), ...throwaway],
    agent: throwaway,
    linked: [
      [common("pawl"), "hide"],
      [common("config"), holdsLogin(common("config")) ? "hide" : "read"],
      ...write(stagingFolders(worktree)),
      ...read(["commondir", "gitdir", "config.worktree"].map(own)),
    ],
  };
  return { path, number, rules: [...rules[kind], ...read([join(path, ".git")])] };
}

/** What `git add` and `git mv` write to in a linked worktree. */
export function stagingFolders({ gitDir, repository }: Worktree): string[] {
  return [gitDir, ...["objects", "lfs"].map((name) => join(repository.commonDir, name))];
}
