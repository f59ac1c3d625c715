// What Pawl knows about programs: which words are one, and which uses of them a plan may not have it run.
import type { Stage } from "../../text/shell.ts";

const set = (words: string) => new Set(words.trim().split(/\s+/));

const SEARCHES = set("grep egrep fgrep rg ag ack");
/** They pass on text, and succeed whatever came before them. */
export const FILTERS = set("head tail cat wc sort uniq tee sed awk cut tr");
/** Their arguments are text or paths, so "install" among them means nothing. */
const READERS = set("test [ ls find diff cmp stat file du jq yq echo printf cd mkdir touch sleep exit which");
/** They are a whole command without any argument. */
const COMPLETE = set(`make just pytest tox nox tsc mypy pyright jest vitest mocha eslint flake8 rspec rubocop rake
  phpunit ctest ninja actionlint true false`);
export const INTERPRETERS = set("sh bash zsh node tsx ts-node python python3 ruby perl php lua java Rscript");
const TOOLS = set(`npm npx pnpm pnpx yarn bun bunx deno turbo nx vite biome prettier playwright uv uvx poetry pdm hatch
  pipenv ruff black isort pylint cargo rustc rustfmt go gofmt golangci-lint staticcheck mvn gradle sbt lein clojure bb
  dotnet swift xcodebuild flutter dart fvm bundle rails composer mix zig cmake meson bazel gcc g++ clang cc stack cabal
  dune git docker terraform helm shellcheck bats hadolint yamllint markdownlint mise task nix buf sqlite3 env timeout
  time xargs`);
const SCRIPT =
  /^(?:\.\/(?:[\w.-]+\/)*[\w-]+(?:\.(?:sh|bash|py|[cm]?js|rb|pl))?|(?:[\w.-]+\/)+[\w-]+\.sh|(?:[\w.-]+\/)*\.?bin\/[\w-]+)$/;

export function isProgram({ words: [program = "", ...rest] }: Stage): boolean {
  if (COMPLETE.has(program) || SCRIPT.test(program) || FILTERS.has(program)) return true;
  const known = [SEARCHES, READERS, INTERPRETERS, TOOLS].some((names) => names.has(program));
  return (known || /^python3\.\d+$/.test(program)) && rest.length > 0;
}

/** A word that could be the project's own program. It takes a flag or an exit code to show that it is one. */
export function couldBeProgram({ words: [program = ""] }: Stage): boolean {
  const outward =
    /^(?:sudo|su|rm|mv|dd|kill|pkill|killall|ssh|scp|rsync|curl|wget|open|gh|aws|gcloud|kubectl|eval|source)$/;
  return /^[a-z][a-z\d_-]+$/.test(program) && !outward.test(program);
}

const READ_ONLY_GIT = set(
  "status diff log show grep ls-files ls-tree rev-parse rev-list check-ignore cat-file merge-base",
);
const CHANGES = /^(?:(?:un|re)?install|push|publish|commit|deploy|release|upload|destroy)$/i;
const MANAGES =
  /^(?:npm|pnpm|yarn|bun|deno|uv|poetry|pdm|pipenv|cargo|go|composer|bundle|apt|apt-get|apk|brew|terraform|helm)$/;
const FETCHES = /^(?:i|ci|add|get|sync|update|upgrade|remove|link|version|require|apply)$/;
const RUNNERS = /^(?:npm|pnpm|yarn|bun|npx|bunx|make|just|task|vite|docker|rails|mix)$/;
const NEVER_ENDS = /(?:^|:)(?:dev|start|serve|server|preview|watch|up)(?::|$)/;
/** The rest of such a name says what is tested, as in `test:server` and `test:upload`, unless it asks to keep watch. */
const TEST_SCRIPT = /^tests?[:_-](?!.*\b(?:dev|watch)\b)/;

/** After a test runner or such a verb, a word is a test's name or a path. To a runner of targets it is one more target. */
const ONLY_CHECKS =
  /^(?:test|t|--test|nextest|vet|clippy|bench|pytest|unittest|jest|vitest|mocha|rspec|eslint|ruff|mypy)$/;
const TAKES_TARGETS = /(?:^|\/)(?:g?make|just|task|rake|mvnw?|gradlew?|sbt|lein|ninja|turbo|nx|run-[sp]|npm-run-all)$/;

/** The words that say what a command does, and its flags. */
function actingWords({ words, text }: Stage): string[] {
  const verb = words.findIndex((word) => ONLY_CHECKS.test(word));
  if (verb < 0 || /\$\(|`/.test(text) || words.slice(0, verb).some((word) => TAKES_TARGETS.test(word))) return words;
  return words.filter((word, index) => index <= verb || word.startsWith("-"));
}

/** Whether it pushes, publishes, installs or commits, or would wait for a person. */
export function isNeverRun(stage: Stage): boolean {
  const words = actingWords(stage);
  const [program = "", ...rest] = words;
  if (program === "git") {
    const verb = rest.find((word, index) => !word.startsWith("-") && !/^-[Cc]$/.test(rest[index - 1] ?? ""));
    if (!READ_ONLY_GIT.has(verb ?? "") && !(verb === "branch" && rest.includes("--list"))) return true;
  }
  const onlyReads = program === "git" || [SEARCHES, FILTERS, READERS].some((names) => names.has(program));
  if (onlyReads && !/\$\(|`| -(?:exec|delete)/.test(stage.text)) return false;
  // Quotes are ignored, since `sh -c` and its like run what is in them.
  const all = words.flatMap((word) => word.split(/[\s()`;&|]+/)).filter((word) => !TEST_SCRIPT.test(word));
  const scriptParts = (word: string) => word.replace(/^.*\/(?=[\w-]+\.sh$)|^\.\/|\.sh$/g, "").split(/[:_-]/);
  return (
    all.some((word) => !word.startsWith("-") && scriptParts(word).some((part) => CHANGES.test(part))) ||
    all.some((word, index) => MANAGES.test(word) && FETCHES.test(all[index + 1] ?? "")) ||
    all.some((word) => /^--(?:watch|open|ui|push|publish)$|^-delete$|^runserver$|^http\.server$/.test(word)) ||
    (RUNNERS.test(program) && rest.some((word) => NEVER_ENDS.test(word) && !TEST_SCRIPT.test(word)))
  );
}

export function isSearch({ words: [program = "", verb] }: Stage): boolean {
  return SEARCHES.has(program) || (program === "git" && verb === "grep");
}

/** Whether what it prints is a count. */
export function printsCount(stage: Stage): boolean {
  return (
    stage.words[0] === "wc" ||
    (isSearch(stage) && stage.words.some((word) => /^(?:-[a-zA-Z]*c[a-zA-Z]*|--count.*)$/.test(word)))
  );
}
