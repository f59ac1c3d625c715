import type { Git } from "../git/git.ts";
import { Gate } from "../system/gate.ts";
import { oneLine } from "../text/inert.ts";
import { type Forge, ForgeError, type Home, homeOf, isSameHome } from "./forge.ts";

const NETWORK_MS = 120_000;
/** A fetch also moves the remote's tracking branch, and fails if another has just done so. */
const fetching = new Gate(1);

/** Each git remote's repository on a forge, where it has one. */
async function remoteHomes(git: Git): Promise<Map<string, Home>> {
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
  if (homes.size === 0 && !git.env.GH_REPO) return null;
  return (await forge.home()) ?? homes.get(await upstreamOf(git, target)) ?? null;
}

/** The remote that has the branch which pull requests go to. */
export async function baseRemote(git: Git, home: Home, target: string): Promise<string> {
  const [remote] = [...(await remoteHomes(git))].find(([, each]) => isSameHome(each, home)) ?? [];
  return remote ?? upstreamOf(git, target);
}

/** Where `git push` would send the task's branch, or else the target. */
export async function pushRemote(git: Git, { branch, target }: Record<"branch" | "target", string>): Promise<string> {
  const keys = [`branch.${branch}.pushRemote`, `branch.${target}.pushRemote`, "remote.pushDefault"];
  return (await firstSetting(git, ...keys)) ?? upstreamOf(git, target);
}

/** The owner of the fork that a remote pushes to. Null if it pushes to `home` itself. */
export async function forkOwner(git: Git, remote: string, home: Home | null): Promise<string | null> {
  const urls = [await firstSetting(git, `remote.${remote}.pushurl`), await firstSetting(git, `remote.${remote}.url`)];
  const pushed = [...urls, remote].map((url) => homeOf(url ?? "")).find(Boolean);
  return home && pushed && !isSameHome(pushed, home) ? pushed.owner : null;
}

async function overNetwork(git: Git, doing: string, args: string[]): Promise<void> {
  const { code, stderr } = await git.attempt(args, { timeoutMs: NETWORK_MS });
  if (code !== 0) throw new ForgeError(`${doing} failed: ${oneLine(stderr, 400) || "it timed out"}`);
}

/** Only ever a fast-forward. */
export function push(git: Git, remote: string, commit: string, branch: string): Promise<void> {
  return overNetwork(git, `pushing to ${remote}`, ["push", "--quiet", "--", remote, `${commit}:refs/heads/${branch}`]);
}

/** Fetches a branch to a ref of Pawl's, and gives its tip. With `pushed`, from the address that the remote pushes to. */
export async function fetchBranch(
  git: Git,
  { remote, branch, ref, pushed }: Record<"remote" | "branch" | "ref", string> & { pushed?: boolean },
): Promise<string> {
  const from = (pushed && (await git.ask(["remote", "get-url", "--push", "--", remote]))) || remote;
  const options = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
  const args = ["fetch", ...options, "--", from, `+refs/heads/${branch}:${ref}`];
  await fetching.alone(() => overNetwork(git, `fetching ${branch} from ${remote}`, args));
  return git.text(["rev-parse", ref]);
}
