import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Git, GitResult } from "../git/git.ts";
import type { Repository } from "../git/repository.ts";
import { Gate } from "../system/gate.ts";
import { oneLine } from "../text/inert.ts";
import { type Fault, ForgeError } from "./forge.ts";

const NETWORK_MS = 600_000;
/** A fetch also moves the remote's tracking branch, and fails if another has just done so. */
const fetching = new Gate(1);

/**
 * Git exits alike for a lost network and a refused login, so this goes by how the lines of git and ssh themselves
 * begin. No branch's name stands there, no hook runs, and a server's words begin with `remote:`.
 */
const UNREACHABLE =
  /^(?:ssh: |kex_exchange_identification: |Connection (?:closed|reset|timed out)|error: RPC failed; |fatal: (?:unable to (?:connect|look up|access ')|the remote end hung up|early EOF))/m;
/** The server has answered, although git goes on to say that it hung up. 408 and 429 ask for another try. */
const REFUSED =
  /^(?:error: RPC failed; HTTP|fatal: unable to access '[^'\n]*': The requested URL returned error:) 4(?!08|29)/m;

function failure(doing: string, { code, stderr }: GitResult, verdict?: { kind: Fault; why: string }): ForgeError {
  if (code === null) return new ForgeError("down", `${doing} failed: it timed out`);
  const kind = verdict?.kind ?? (UNREACHABLE.test(stderr) && !REFUSED.test(stderr) ? "down" : "refused");
  return new ForgeError(kind, `${doing} failed: ${oneLine(`${verdict?.why ?? ""} ${stderr}`, 400)}`, {
    output: stderr,
  });
}

/** Only ever a fast-forward. The caller has run the `pre-push` hook, which git would run in the user's checkout. */
export async function push({ git, commonDir }: Repository, remote: string, commit: string, branch: string) {
  const options = { timeoutMs: NETWORK_MS };
  // Git LFS uploads from that hook, where it had neither the login nor the network address.
  if (existsSync(join(commonDir, "lfs", "objects")) && (await git.ask(["config", "filter.lfs.clean"]))) {
    const uploaded = await git.attempt(["lfs", "push", remote, commit], options);
    if (uploaded.code !== 0) throw failure(`uploading large files to ${remote}`, uploaded);
  }
  const refspec = `${commit}:refs/heads/${branch}`;
  const result = await git.attempt(["push", "--porcelain", "--no-verify", "--", remote, refspec], options);
  if (result.code === 0) return;
  const why = /^!\t\S+\t(.*)/m.exec(result.stdout.toString())?.[1];
  const kind = why === "[rejected] (fetch first)" ? "raced" : "refused";
  throw failure(`pushing to ${remote}`, result, why ? { kind, why } : undefined);
}

/** The address that a remote pushes to. */
export async function pushUrl(git: Git, remote: string): Promise<string> {
  return (await git.ask(["remote", "get-url", "--push", "--", remote])) || remote;
}

/** Fetches a branch to a ref of Pawl's, and gives its tip. With `pushed`, from the address that the remote pushes to. */
export async function fetchBranch(
  git: Git,
  { remote, branch, ref, pushed }: Record<"remote" | "branch" | "ref", string> & { pushed?: boolean },
): Promise<string> {
  const options = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
  const args = [
    "fetch",
    ...options,
    "--",
    pushed ? await pushUrl(git, remote) : remote,
    `+refs/heads/${branch}:${ref}`,
  ];
  const result = await fetching.alone(() => git.attempt(args, { timeoutMs: NETWORK_MS }));
  if (result.code !== 0) throw failure(`fetching ${branch} from ${remote}`, result);
  return git.text(["rev-parse", ref]);
}
