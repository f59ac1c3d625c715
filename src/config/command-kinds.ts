// What a command seems to be for, going by its words. It only shapes a guess, which is tried before it is relied on.

export const RUNS_TESTS =
  /(?:(?<![\w./-])|(?<=\bbin\/))(?:vitest|jest|mocha|ava|tape?|uvu|jasmine|borp|pytest|unittest|ctest|phpunit|rspec|bats|tox|nox)(?![\w.-])|\bnode\b.* --test\b|\b(?:bun|deno|go|cargo|mix|dotnet|swift|zig build|make|just|rake|rails|artisan|dart|flutter|meson|composer|stack|cabal|sbt|gradlew?|mvnw?) test\b|^(?:(?:ba)?sh |\.\/)\S*tests?(?:\.sh|\/run(?:[_-]?(?:all|tests))?(?:\.sh)?)?$/;
export const CHECKS_TYPES = /\b(?:tsc|tsgo|svelte-check|astro check|flow|tsd|mypy|pyright)\b/;
export const LINTS = /\b(?:\w*lint|biome|prettier|standard|xo|dprint|ruff|flake8|clippy|vet)\b/;
/** A tool that repairs what it finds passes on code that it would refuse. */
export const REWRITES =
  /--(?:write|fix|apply)\b(?!-dry|=false)|\bprettier\b.* -w\b|\bdprint fmt\b|\w(?<!\bno)[:_-]fix\b/;
/** It needs a browser, a server or an account, or it never ends. */
export const NEEDS_MORE =
  /(?<!\/|--)\b(?:e2e|playwright|cypress|karma|browser|docker|codecov|coveralls|publish|deploy|release|upload|serve)\b(?![/.])|--watch\b(?!(?:All)?=false)/;
/** The CI has a database to throw away. Here the same command would reach the user's own, through a copied `.env`. */
export const CHANGES_DATA = /(?<![\w./-])(?:db[:_ -](?!gen)|(?:migrate|seed|upgrade head)(?![\w=/-]))/;
/** It makes files that the tests may need. */
export const BUILDS =
  /\b(?:build|compile|configure|autogen|autoreconf|generate)\b|^(?:cmake|meson|ninja|cp|mkdir|chmod) |^make(?: -\S+)*$/;
export const INSTALLS = /\b(?:install|sync|deps\.get|restore)\b|^(?:npm|pnpm|yarn|bun) (?:ci|i)\b/;

/** Whether a command of the CI can run as it stands on the user's machine, and is meant to judge or build the code. */
export function standsAlone(command: string): boolean {
  const isChore =
    /[$`<>(){}]|^(?:sudo|apt(?:-get)?|brew|echo|curl|wget|git|gh|rm|export|source|set|ls|cat|if|then|else|elif|fi|for|while|do|done|\[+|\.)(?: |$)|--version\b| -g\b/;
  return ![isChore, NEEDS_MORE, REWRITES, CHANGES_DATA].some((kind) => kind.test(command));
}

const VALUE = /"[^"$`]*"|'[^']*'|[^\s"'$`]+(?!\S)/.source;
/** A variable with an address is left out, since here that would be the user's own database. */
const VARIABLES = new RegExp(`^(?:\\w+=(?!\\S*://)(?:${VALUE}) +)+`);

/** Matches some of a runner's options: those that stand alone, and those with a value. */
export function optionsOf(alone: string, withValue: string): RegExp {
  return new RegExp(` (?:${alone})(?= |$)| (?:${withValue})[ =](?:${VALUE})`, "g");
}

const EXCLUDES = /-short|skip|["']not |ignore|deselect|exclude|invert/i;
/** A path, a package or a target among a runner's arguments. */
const NAMES_A_PART = / (?!-|\.\/\.\.\.(?!\S))| --(?:doc|examples)\b/;

/** How a runner is told what to test. */
export interface Choosing {
  /** Matches a line up to the runner's arguments. */
  start: RegExp;
  /** The options that are kept, and those of them that only say how to build. */
  options: RegExp;
  building?: RegExp;
}

/**
 * A check as the CI's first job with it runs it: with the variables that its line sets, and its options that choose the
 * tests. Of several lines, one that runs all the tests stands for the rest.
 */
export function likeCi(
  jobs: string[][],
  { start, options, building }: Choosing,
  check: (options: string) => string,
): string[] {
  const lines = jobs.map((job) => job.filter((line) => start.test(line))).find((job) => job.length > 0) ?? [""];
  const read = lines.map((line) => {
    const words = line.replace(start, "");
    const given = words.match(options)?.join("") ?? "";
    const isFiltered = (building ? given.replace(building, "") : given) !== "";
    return {
      variables: line.match(VARIABLES)?.[0] ?? "",
      given,
      isFiltered,
      namesAPart: NAMES_A_PART.test(words.replace(options, "")),
    };
  });
  // Beside a line that runs all but some tests, one that names a part is no reason to run those.
  const excludes = read.some(({ given }) => EXCLUDES.test(given));
  const whole = read.find(({ isFiltered, namesAPart }) => !isFiltered && !(excludes && namesAPart));
  const chosen = whole ? [whole] : read.filter(({ isFiltered }) => isFiltered);
  return [...new Set(chosen.map(({ variables, given }) => variables + check(given)))];
}
