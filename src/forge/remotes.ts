import type { Git } from "../git/git.ts";
import { type Forge, type Home, homeOf, isSameHome } from "./forge.ts";

/** Each git remote's repository on a forge, where it has one. */
export async function remoteHomes(git: Git): Promise<Map<string, Home>> {
  const lines = (await git.ask(["config", "--get-regexp", "^remote\\..*\\.url$"]))?.split("\n") ?? [];
  return new Map(
    lines.flatMap((line) => {
      const [, remote = "", url = ""] = /^remote\.(.*)\.url (.*)$/.exec(line) ?? [];
      const home = homeOf(url);
      return home ? [[remote, home] as const] : [];
    }),
  );
}

async function firstSetting(git: Git, ...keys: string[]): Promise<string | null> {
  for (const key of keys) {
    const value = await git.ask(["config", key]);
    if (value && value !== ".") return value;
  }
  return null;
}

async function upstreamOf(git: Git, target: string): Promise<string> {
  return (await firstSetting(git, `branch.${target}.remote`)) ?? "origin";
}

/** The repository that issues come from and pull requests go to. Null if no remote is on a forge. */
export async function findHome(forge: Forge, git: Git, target: string): Promise<Home | null> {
  const homes = await remoteHomes(git);
  return (await forge.home([...homes.values()])) ?? homes.get(await upstreamOf(git, target)) ?? null;
}

/** The remote that has the branch which pull requests go to. */
export async function baseRemote(forge: Forge, git: Git, home: Home, target: string): Promise<string> {
  const homes = [...(await remoteHomes(git))];
  const [named] = homes.find(([, each]) => isSameHome(each, home)) ?? [];
  if (named) return named;
  for (const [remote, each] of homes) if (isSameHome(await locate(forge, each, home), home)) return remote;
  return upstreamOf(git, target);
}

/** A remote's host may be an alias of ssh's, or another forge's, so it is `home`'s that is asked. */
function locate(forge: Forge, remote: Home, { host }: Home): Promise<Home> {
  return forge.locate({ ...remote, host });
}

/** Where `git push` would send the task's branch, or else the target. */
export async function pushRemote(git: Git, { branch, target }: Record<"branch" | "target", string>): Promise<string> {
  const keys = [`branch.${branch}.pushRemote`, `branch.${target}.pushRemote`, "remote.pushDefault"];
  return (await firstSetting(git, ...keys)) ?? upstreamOf(git, target);
}

/** The owner of the fork that a remote pushes to. Null if it pushes to `home` itself. */
export async function forkOwner(forge: Forge, git: Git, remote: string, home: Home | null): Promise<string | null> {
  const urls = [await firstSetting(git, `remote.${remote}.pushurl`), await firstSetting(git, `remote.${remote}.url`)];
  const pushed = [...urls, remote].map((url) => homeOf(url ?? "")).find(Boolean);
  if (!home || !pushed || isSameHome(pushed, home)) return null;
  const now = await locate(forge, pushed, home);
  return isSameHome(now, home) ? null : now.owner;
}
