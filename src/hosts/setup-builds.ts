// Installing packages depends only on a lockfile. Whatever else a setup does is made from the tree, and is made again for each.
import { statSync } from "node:fs";
import { basename, join, normalize } from "node:path";
import type { Worktree } from "../git/worktree.ts";
import { scriptsIn } from "../proof/guard/reach.ts";
import { readIfPresent } from "../system/files.ts";
import { pipelinesIn } from "../text/shell.ts";
import { isPackageList } from "./setup.ts";

const INSTALLS_JAVASCRIPT = /^(?:(?:npm|pnpm|yarn|bun)\b.* (?:ci|install|i)(?: |$)|yarn(?: -|$))/;
const INSTALLS_OTHERS =
  /(?:^|\/|-m )(?:pip3? install|venv|virtualenv|uv (?:sync|venv|pip install)|(?:poetry|pdm|pipenv|bundle|composer) (?:install|sync)|go mod download|cargo fetch|corepack|playwright install)(?: |$)/;
/** Such as `pip install .`, which copies the sources. */
const INSTALLS_A_COPY = /pip3? install.*(?<!-e|--editable) ["']?\.(?:\/\S*)?(?:\[\S*|["']| |$)|--no-editable/;
const LISTS_A_FOLDER = /^(?:[\w.-]+ *@ *)?(?:\.|file:)/m;
const RUNS_A_SCRIPT =
  /^(?:(?:npm|pnpm|yarn|bun|npx) |g?make\b|just\b|task\b)|build|generate|codegen|compile|migrate|PAWL_SLOT/;
const ONLY_HOOKS = /husky|lefthook|git-hooks|core\.hooksPath|pre-commit install|only-allow|is-ci/;
/** These make nothing out of a file's content. */
const READS_NOTHING = /^(?:true|exit|cd|echo|printf|mkdir|touch|test|sleep)\b(?!.*(?:\$\(|[`|]|PAWL_SLOT))/;
const LIFECYCLE = ["preinstall", "install", "postinstall", "prepublish", "preprepare", "prepare", "postprepare"];
const NOT_INSTALLED = /(?:^|\/)(?:tests?|_*fixtures_*|examples?|templates?)\//;

/** The commands of a line that may use the tree. */
const partsOf = (line: string) =>
  pipelinesIn(line)
    .map((part) => part.replace(/^(?:\w+=\S* +)+/, ""))
    .filter((part) => part && !ONLY_HOOKS.test(part) && !READS_NOTHING.test(part));

/** Whether a command of the setup uses the sources. `made` are the outputs that appeared while it ran. */
export async function buildsFromTree(worktree: Worktree, command: string, made: string[]): Promise<boolean> {
  const root = worktree.path;
  const tracked = new Set(await worktree.git.list(["ls-files", "-z"]));
  const isSource = (word: string) => !isPackageList(basename(word)) && tracked.has(normalize(word));
  const usesSources = async (part: string) => {
    if (INSTALLS_JAVASCRIPT.test(part)) return installUsesSources(worktree, !part.includes("--ignore-scripts"));
    if (INSTALLS_OTHERS.test(part)) return installsCopy(root, part) || made.some((path) => /\.(?:so|pyd)$/.test(path));
    return (
      RUNS_A_SCRIPT.test(part) || part.split(/[\s"'<=]+/).some(isSource) || made.some((path) => isBuilt(root, path))
    );
  };
  return (await Promise.all(partsOf(command).map(usesSources))).includes(true);
}

function installsCopy(root: string, install: string): boolean {
  const lists = (install.match(/\S+\.(?:txt|in)\b/g) ?? []).map((path) => readIfPresent(join(root, path)));
  return INSTALLS_A_COPY.test(install) || LISTS_A_FOLDER.test(lists.join("\n"));
}

/**
 * Whether what a building command `made` must go, so that it builds again. All of it goes together, since a marker or a
 * compiler's notes may stand for the rest. Markers alone are an install's, and stay.
 */
export function holdsBuild(root: string, made: string[]): boolean {
  return made.some((path) => path.endsWith("/") || isBuilt(root, path));
}

/** A dot file is a tool's own, and an empty one only marks that something was done. */
function isBuilt(root: string, path: string): boolean {
  return !/(?:^|\/)\./.test(path) && statSync(join(root, path), { throwIfNoEntry: false })?.size !== 0;
}

/** It does through a script of the project's own, or a package that it may copy from the tree. */
async function installUsesSources({ git, path: root }: Worktree, runsScripts: boolean): Promise<boolean> {
  const manifests = await git.list(["ls-files", "-z", "--", ":(glob)**/package.json", "binding.gyp"]);
  return manifests
    .filter((path) => !NOT_INSTALLED.test(path))
    .some((path) => {
      const text = readIfPresent(join(root, path))?.toString() ?? "";
      const scripts = scriptsIn(text);
      const parts = LIFECYCLE.flatMap((name) => partsOf(scripts.get(name) ?? ""));
      return /: *"file:|"injected": *true/.test(text) || (runsScripts && (path === "binding.gyp" || parts.length > 0));
    });
}
