// What the boundary may have kept from a command, going by what the command says. It only ever warns or asks.

import { accessSync, constants, existsSync } from "node:fs";
import { dirname } from "node:path";
import type { Hindrance } from "../checks/result.ts";
import type { Git } from "../git/git.ts";
import { literal } from "../git/worktree.ts";
import type { Boundary, JobReach } from "../system/boundary/boundary.ts";
import { isCredentialFile, knownCredentials } from "../system/boundary/credentials.ts";
import { homeOf } from "../system/environment.ts";
import { isFolder, pathWithin, withoutLinks } from "../system/files.ts";
import { accessTo } from "../system/sandbox.ts";
import { some } from "../text/phrases.ts";

/** Node says ENOENT when it cannot make a folder's parent. */
const REFUSAL =
  process.platform === "darwin" ? /operation not permitted|EPERM/i : /read-only file ?system|EROFS|ENOENT.* mkdir /i;
const PATH = /(?<=['"`‘])\/[^'"`’]+(?=['"`’])|(?<=^|[\s=([])\/[^\s:'"`,;()[\]]+/g;
const NAMES_A_TEST = /^\s*(?:ok \d|# Subtest|[✓✔√▶]|(?:--- )?PASS|=== RUN|test .* \.\.\. ok)| PASSED\b/;
/** Some tools name the path first, and give the cause a few lines below. */
const LINES_BEFORE = 4;
const MOST_FOLDERS = 5;

const TESTS = ["*test*", "*spec*", "*e2e*", "*.rs", "*package.json", "*makefile", "tox.ini", "noxfile.py"];
const DOCUMENTS = ["*.md", "*.rst", "*.txt", ".github"];
const SEARCH_MS = 10_000;

export function hindranceOf(
  boundary: Boundary,
  reach: JobReach,
  command: string,
  { passed, output }: { passed: boolean; output: string },
): Hindrance | null {
  const words = new Set(`${command} ${output}`.match(/\w+/g));
  const variables = Object.keys(boundary.withheld).filter((name) => words.has(name) && !reach.env[name]);
  const refused = [...refusedPaths(reach, output), ...(passed ? [] : hiddenPaths(boundary, reach, output))];
  if (variables.length + refused.length === 0) return null;
  const home = homeOf(reach.env);
  const closed = [...boundary.guarded, ...knownCredentials(reach.env)];
  const folders = refused
    .filter(({ path }) => !isCredentialFile(path))
    .map(({ path, line }) => (isFolder(path) || /mkdir|director|folder/i.test(line) ? path : dirname(path)))
    // To open one of these is to give up the boundary.
    .filter((folder) => [home, ...closed].every((each) => pathWithin(folder, each) === null))
    .filter((folder) => closed.every((each) => pathWithin(each, folder) === null));
  const short = (path: string) => (pathWithin(home, path) ? `~/${pathWithin(home, path)}` : path);
  const few = (paths: string[]) => [...new Set(paths.map(short))].slice(0, MOST_FOLDERS);
  return { variables, refused: few(refused.map(({ path }) => path)), folders: few(folders) };
}

/** The withheld variables that these commands mention, or the scripts that they name, or the tracked tests. */
export async function withheldFromTests(boundary: Boundary, git: Git, commands: string[]): Promise<string[]> {
  const names = Object.keys(boundary.withheld).filter((name) => /^\w+$/.test(name));
  if (names.length === 0) return [];
  const scripts = commands.flatMap(
    (command) => command.match(/(?<![\w./-])(?:\.\/)?\w[\w/-]*(?:\.\w+|\/[\w-]+)(?![\w./-])/g) ?? [],
  );
  const paths = [
    ...TESTS.map((glob) => `:(icase)${glob}`),
    ...scripts.map(literal),
    ...DOCUMENTS.map((glob) => `:(exclude)${glob}`),
  ];
  const grep = ["grep", "-I", "-h", "-o", "-w", "-F", "--no-color", "--no-line-number", "--no-column", "-f", "-"];
  const options = { input: names.join("\n"), timeoutMs: SEARCH_MS, maxBytes: 1 << 20 };
  const found = new Set((await git.attempt([...grep, "--", ...paths], options)).stdout.toString().split("\n"));
  const inCommands = new Set(commands.join(" ").match(/\w+/g));
  return names.filter((name) => found.has(name) || inCommands.has(name));
}

export async function mentionsPort(git: Git): Promise<boolean> {
  const grep = ["grep", "--quiet", "-I", "-w", "-F", "PORT", "--", ...DOCUMENTS.map((glob) => `:(exclude)${glob}`)];
  return (await git.attempt(grep, { timeoutMs: SEARCH_MS })).code === 0;
}

/** For a person, with the lines to add. */
export function describeHindrance({ variables, refused, folders, portless = [] }: Hindrance): string {
  const list = (values: string[]) => `[${values.map((value) => JSON.stringify(value)).join(", ")}]`;
  return [
    ...portless.map(
      (check) =>
        `\`${check}\` passes without the free PORT that Pawl sets. In pawl.toml, write it as ${JSON.stringify(`unset PORT; ${check}`)}`,
    ),
    variables.length > 0 &&
      `Jobs do not get your ${some(variables, 20)}, which a command or its tests mention. If that is needed, add to pawl.toml: env = ${list(variables)}`,
    refused.length > 0 &&
      `The sandbox kept it from ${some(refused)}. ${folders.length > 0 ? `If jobs need that, add to pawl.toml: writable = ${list(folders)}` : "Have it use the worktree or $TMPDIR instead, and none of your credentials."}`,
  ]
    .filter(Boolean)
    .join("\n");
}

export function together(all: (Partial<Hindrance> | undefined)[]): Hindrance {
  const every = (key: keyof Hindrance) => [...new Set(all.flatMap((each) => each?.[key] ?? []))];
  return {
    variables: every("variables"),
    refused: every("refused"),
    folders: every("folders"),
    portless: every("portless"),
  };
}

/** Only what the user could write to counts: a test may well try a place that nobody can. */
function refusedPaths({ confinement }: JobReach, output: string): { path: string; line: string }[] {
  if (!confinement || !REFUSAL.test(output)) return [];
  const isRefused = (path: string) => accessTo(confinement, withoutLinks(path)) !== "write" && isUsersToWrite(path);
  const lines = output.split("\n");
  return lines.flatMap((text, index) => {
    const near =
      REFUSAL.test(text) && !NAMES_A_TEST.test(text) ? lines.slice(Math.max(index - LINES_BEFORE, 0), index + 1) : [];
    // A shell begins its message with its own path.
    const pathsOf = (line: string) => line.replace(/^\/\S+: (?=.*\/)/, "").match(PATH) ?? [];
    const line = near.findLast((each) => pathsOf(each).length > 0) ?? "";
    const path = pathsOf(line).findLast(isRefused);
    return path ? { path, line } : [];
  });
}

/** The user's files that a command speaks of, and that it was not shown. */
function hiddenPaths(
  { guarded }: Boundary,
  { confinement }: JobReach,
  output: string,
): { path: string; line: string }[] {
  const isHidden = (path: string) =>
    confinement &&
    existsSync(path) &&
    accessTo(confinement, withoutLinks(path)) === "hide" &&
    guarded.every((each) => pathWithin(each, path) === null);
  return [...new Set(output.match(PATH))].flatMap((path) => (isHidden(path) ? { path, line: "" } : []));
}

function isUsersToWrite(path: string): boolean {
  if (!existsSync(path)) return isUsersToWrite(dirname(path));
  try {
    accessSync(path, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}
