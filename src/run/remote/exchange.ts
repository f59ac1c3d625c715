import { setTimeout as sleep } from "node:timers/promises";
import { PawlError } from "../../errors.ts";
import type { Git } from "../../git/git.ts";
import { commitTree } from "../../git/objects.ts";
import { oneLine } from "../../text/inert.ts";
import type { Parcel } from "./protocol.ts";

const FOLDER = "refs/pawl/remote";
const FILE = "parcel.json";
const TIMEOUT_MS = 10 * 60_000;
const REFS_AT_ONCE = 200;
const PAUSES_MS = [500, 2000, 5000];
/** Nothing that is pushed here is published, so the user's pre-push hook, tags and submodules have no part in it. */
const PUSH = ["push", "--quiet", "--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no"];
const FETCH = ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--refmap="];

export interface Listed extends Parcel {
  call: string;
  kind: "order" | "report";
}

/** The git remote that a coordinator and its workers share. No branch is touched, there or here. */
export class Exchange {
  readonly #git: Git;
  readonly #remote: string;

  constructor(git: Git, remote: string) {
    this.#git = git;
    this.#remote = remote;
  }

  async reach(): Promise<void> {
    await this.#transfer(["ls-remote"], ["HEAD"], []);
  }

  /** The ref is named after its commit, so a second sender never replaces what the first has sent. */
  async send(call: string, kind: Listed["kind"], data: unknown, commits: string[]): Promise<Parcel> {
    const blob = await this.#git.text(["hash-object", "-w", "--stdin"], { input: JSON.stringify(data) });
    const tree = await this.#git.text(["mktree"], { input: `100644 blob ${blob}\t${FILE}\n` });
    const parents = [...new Set(commits)];
    const commit = await commitTree(this.#git, { tree, parents, message: `The ${kind} of ${call}\n` });
    const ref = `${FOLDER}/${call}/${kind}-${commit.slice(0, 12)}`;
    await this.#transfer(PUSH, [`${commit}:${ref}`]);
    return { ref, commit };
  }

  async receive<Data>(parcel: Parcel): Promise<Data> {
    await this.#transfer(FETCH, [parcel.ref]);
    return JSON.parse(await this.#git.text(["cat-file", "blob", `${parcel.commit}:${FILE}`]));
  }

  /** Fetches parcels, and gives the commits that came with each. */
  async commitsOf(parcels: Listed[]): Promise<[Listed, string[]][]> {
    const refs = parcels.map(({ ref }) => ref);
    while (refs.length > 0) await this.#transfer(FETCH, refs.splice(0, REFS_AT_ONCE));
    const input = parcels.map(({ commit }) => `${commit}\n`).join("");
    const lines = await this.#git.text(["rev-list", "--no-walk=unsorted", "--parents", "--stdin"], { input });
    return lines.split("\n").flatMap((line) => {
      const [commit, ...parents] = line.split(" ");
      return parcels
        .filter((parcel) => parcel.commit === commit)
        .map((parcel): [Listed, string[]] => [parcel, parents]);
    });
  }

  /** The parcels of one task that are on the remote. */
  async list(taskKey: string): Promise<Listed[]> {
    const lines = await this.#transfer(["ls-remote"], [`${FOLDER}/${taskKey}/*`]);
    const pattern = new RegExp(`^(\\w+)\\t(${FOLDER}/(.+)/(order|report)-\\w+)$`, "gm");
    return [...lines.matchAll(pattern)].map(([, commit, ref, call, kind]) => ({ commit, ref, call, kind }) as Listed);
  }

  async remove(parcels: Parcel[]): Promise<void> {
    const deletions = parcels.map(({ ref }) => `:${ref}`);
    while (deletions.length > 0) await this.#transfer(PUSH, deletions.splice(0, REFS_AT_ONCE));
  }

  async #transfer(command: string[], refs: string[], [pauseMs, ...later] = PAUSES_MS): Promise<string> {
    const args = [...command, "--", this.#remote, ...refs];
    const { code, stdout, stderr } = await this.#git.attempt(args, { timeoutMs: TIMEOUT_MS });
    if (code === 0) return stdout.toString();
    if (code !== null && pauseMs !== undefined) return sleep(pauseMs).then(() => this.#transfer(command, refs, later));
    const cause = code === null ? "it ran out of time" : oneLine(stderr, 400);
    throw new PawlError(
      "REMOTE_FAILED",
      `git ${command[0]} failed with the remote "${this.#remote}": ${cause}\nThe coordinator and every worker must fetch from and push to one remote, without a prompt. Name it as \`remote\` under [temporal] in pawl.toml, then run the same command.`,
    );
  }
}
