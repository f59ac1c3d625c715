import type { Git } from "./git.ts";
import { diff, fileAt, MAX_DIFF_BYTES } from "./objects.ts";

/** More would not fit on a command line. */
const MOST_PATHS = 1000;

/**
 * Each commit's patch against its parent, from one process. Some may be missing: merges, commits that have gone or
 * change only the paths in `except`, and those for which there was no room.
 */
export async function patchesOfCommits(git: Git, commits: string[], except: string[]): Promise<Map<string, string>> {
  const paths = except.map((path) => `:(top,literal,exclude)${path}`);
  const args = ["diff-tree", "--stdin", "--patch", "--find-renames", "--", ":/", ...paths];
  const { code, stdout } = await git.attempt(args, { input: `${commits.join("\n")}\n`, maxBytes: MAX_DIFF_BYTES });
  // Only the line that names a commit is bare hex: every line of a patch starts with a sign or a word.
  const parts = stdout.toString().split(/\n(?=[\da-f]{40,64}\n)/);
  const whole = code === 0 && stdout.length < MAX_DIFF_BYTES ? parts : parts.slice(0, -1);
  return new Map(whole.map((part) => [part.slice(0, part.indexOf("\n")), part.slice(part.indexOf("\n") + 1)]));
}

/** A patch, with the files that it changes. One that is too large to hold leaves whole files out, and names them. */
export async function readPatch(git: Git, from: string, to: string, except: string[]) {
  const [patch, names] = await Promise.all([
    diff(git, from, to, except),
    diff(git, from, to, except, ["--name-only", "-z"]),
  ]);
  const files = names.split("\0").filter(Boolean);
  if (Buffer.byteLength(patch) < MAX_DIFF_BYTES - 1) return { patch, files, leftOut: [] };
  // One huge file must not crowd out those after it, so git is asked again with the largest left out.
  const sizes = await Promise.all(files.map(async (path) => ({ path, bytes: await weightOf(git, [from, to], path) })));
  let room = MAX_DIFF_BYTES / 2;
  const leftOut = sizes
    .sort((a, b) => a.bytes - b.bytes)
    .flatMap(({ path, bytes }) => {
      room -= bytes;
      return room < 0 ? path : [];
    });
  const rest = leftOut.length > MOST_PATHS ? "" : await diff(git, from, to, [...except, ...leftOut]);
  const isWhole = rest !== "" && Buffer.byteLength(rest) < MAX_DIFF_BYTES - 1;
  return isWhole ? { patch: rest, files, leftOut } : { patch: "", files, leftOut: files };
}

async function weightOf(git: Git, revisions: string[], path: string): Promise<number> {
  const versions = await Promise.all(revisions.map((revision) => fileAt(git, revision, path)));
  return versions.reduce((sum, bytes) => sum + (bytes?.length ?? 0), 0);
}
