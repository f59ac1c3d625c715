import { resolve } from "node:path";
import { pathWithin } from "../../system/files.ts";
import { namesOutwardTask } from "../../text/shell.ts";

const names = (...lines: string[]) => new Set(lines.join(" ").split(" "));

/** These look, reshape text, or hold a line together. */
const TEXT = names(
  "pwd ls cat head tail wc grep rg diff cmp echo printf which test [ [[ true false sleep sort uniq cut tr sed awk jq",
  "tree file stat du date basename dirname realpath seq od xxd export set unset exit wait for done fi",
);
/** Of every language, whatever the project holds today: an earlier step may have added a manifest. */
const TOOLCHAINS = names(
  "node npm npx pnpm yarn bun bunx deno tsc python python3 pip pip3 uv uvx poetry pytest ruff mypy black",
  "ruby bundle rake rspec cargo rustc rustfmt go gofmt java javac mvn gradle dotnet php composer swift mix dart flutter",
  "make cmake ctest ninja cc c++ gcc g++ clang clang++",
);
/** What a toolchain does beyond the worktree. */
const OUTWARD =
  /\s(?:publish|deploy)(?:\s|$)|^\S+ (?:unpublish|upload|release|login|logout|adduser)\b|^(?:npm|pnpm|yarn|bun) (?:.* )?(?:-g|--global|global)(?:\s|$)/;
/** These touch no branch, no stash and no remote. */
const GIT =
  /^git (?:--no-pager )?(?:status|diff|log|show|ls-files|blame|grep|rev-parse|check-ignore|add|mv|rm|restore|apply|checkout (?:HEAD )?--)(?:\s|$)/;
/** These may change each path that they are given, and those only the last. */
const ON_EVERY_PATH = names("cd mkdir rmdir rm mv chmod touch tee find patch tar unzip");
const ON_LAST_PATH = names("cp ln");

/** Whether a simple command is one that a developer runs inside a worktree, and that stays inside it. */
export function isEveryday(words: string[], root: string, cwd: string): boolean {
  const [program = "", ...args] = words;
  const line = words.join(" ");
  // A word that the shell would expand could lead anywhere.
  const isInside = (word: string) => !/^~|\$/.test(word) && isOwnPath(word.replace(/^-[\w-]+=/, ""), root, cwd);
  if (TEXT.has(program) || GIT.test(line)) return true;
  if (ON_LAST_PATH.has(program)) return isInside(args.at(-1) ?? "");
  if (ON_EVERY_PATH.has(program))
    return args.length > 0 && args.every(isInside) && !args.some((word) => /^-(?:exec|ok)/.test(word));
  const path = program.includes("/") ? program : undefined;
  const script = /^(?:sh|bash|source|\.)$/.test(program) ? args[0] : path;
  const isOwnScript = script !== undefined && !script.startsWith("-") && isInside(script);
  return (isOwnScript || TOOLCHAINS.has(program)) && !OUTWARD.test(line) && !namesOutwardTask(words);
}

/** Whether a path is the coder's to change. */
export function isOwnPath(path: string, root: string, cwd = root): boolean {
  const inner = pathWithin(root, resolve(cwd, path));
  return inner !== null && !/^\.git(?:\/|$)/.test(inner);
}
