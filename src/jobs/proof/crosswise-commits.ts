import { posix } from "node:path";
import type { Git } from "../../git/git.ts";
import { scratchCommit, withScratchIndex } from "../../git/objects.ts";
import { isTestPath } from "../../proof/guard/test-files.ts";
import type { Sides } from "../../proof/sides.ts";
import type { Comparison } from "./change.ts";

export type Pairing = "oldTestsOnNewCode" | "newTestsOnOldCode";

/** A commit with one side's code and the other side's tests, less the test files in `leftOut`. */
export async function crosswiseCommit(
  { repository: { git }, base, head }: Comparison,
  sides: Sides,
  pairing: Pairing,
  leftOut: string[] = [],
): Promise<string> {
  const [code, tests] = pairing === "oldTestsOnNewCode" ? [head, base] : [base, head];
  const paths = new Set(sides.tests.flatMap(({ before, after }) => [before ?? [], after ?? []].flat()));
  for (const path of leftOut) paths.delete(path);
  const entries = [
    ...[...paths, ...leftOut].map((path) => `0 ${"0".repeat(code.length)}\t${path}`),
    ...(await git.list(["ls-tree", "-r", "-z", "--full-tree", tests])).filter((entry) =>
      paths.has(entry.slice(entry.indexOf("\t") + 1)),
    ),
  ];
  for (const file of sides.spliced) entries.push(await entryOf(git, "100644", file.path, file[pairing]));
  return commitWithEntries(git, code, entries);
}

/** A commit like `parent`, in which these files have other texts, and those in `leftOut` are gone. */
export async function commitWithFiles(
  git: Git,
  parent: string,
  files: Map<string, string>,
  leftOut: string[] = [],
): Promise<string> {
  const entries = leftOut.map((path) => `0 ${"0".repeat(parent.length)}\t${path}`);
  for (const [path, text] of files)
    entries.push(await entryOf(git, text.startsWith("#!") ? "100755" : "100644", path, text));
  return commitWithEntries(git, parent, entries);
}

async function entryOf(git: Git, mode: string, path: string, input: string): Promise<string> {
  return `${mode} ${await git.text(["hash-object", "-w", "--stdin"], { input })}\t${path}`;
}

async function commitWithEntries(git: Git, code: string, entries: string[]): Promise<string> {
  const tree = await withScratchIndex(async (env) => {
    await git.text(["read-tree", code], { env });
    await git.text(["update-index", "-z", "--index-info"], {
      env,
      input: entries.map((entry) => `${entry}\0`).join(""),
    });
    return git.text(["write-tree"], { env });
  });
  return scratchCommit(git, tree, code, "Run the tests crosswise");
}

/** A runner takes these files one by one. Go and Rust compile a package's tests together. */
const STANDS_ALONE = /\.(?:[cm]?[jt]sx?|py|java)$/;

/**
 * The test files that a change cannot concern. A commit without them runs only the rest, whatever the command is.
 * A changed helper or fixture may concern any. A file stays if a command or another file mentions it.
 */
export async function unconcernedFiles(
  { repository: { git }, head }: Comparison,
  sides: Sides,
  ran: string[],
  commands: string[],
): Promise<string[]> {
  const changed = sides.tests.flatMap(({ before, after }) => [before ?? [], after ?? []].flat());
  const isKnown = ({ before, after }: Sides["tests"][number]) =>
    [before, after].some((path) => path && ran.includes(path));
  if (sides.spliced.length > 0 || !sides.tests.every(isKnown)) return [];
  const stem = (path: string) => posix.parse(path).name;
  const others = ran.filter((path) => isTestPath(path) && STANDS_ALONE.test(path) && !changed.includes(path));
  if (others.length === 0) return [];
  const input = [...others, ...changed].map(stem).join("\n");
  const grep = [
    "grep",
    "--fixed-strings",
    "--word-regexp",
    "--only-matching",
    "--null",
    "-I",
    "--no-color",
    "--no-line-number",
    "--no-column",
    "-f",
    "-",
  ];
  const { stdout } = await git.attempt([...grep, head, "--", ":/", ":!*.md"], { input });
  const mentions = stdout
    .toString()
    .split("\n")
    .map((line) => line.slice(head.length + 1).split("\0"));
  const foreign = mentions.filter(([path = "", name]) => stem(path) !== name);
  // A test that another imports is its helper too.
  if (foreign.some(([path = "", name]) => others.includes(path) && changed.some((each) => stem(each) === name)))
    return [];
  const mentioned = new Set(foreign.map(([, name]) => name));
  return others.filter(
    (path) => !mentioned.has(stem(path)) && !commands.some((command) => command.includes(stem(path))),
  );
}
