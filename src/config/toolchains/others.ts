import { readMakefile } from "../../proof/guard/makefile.ts";
import { shellWord } from "../../text/phrases.ts";
import {
  BUILDS,
  CHECKS_TYPES,
  type Choosing,
  INSTALLS,
  LINTS,
  likeCi,
  optionsOf,
  RUNS_TESTS,
  standsAlone,
} from "../command-kinds.ts";
import type { Detected, Project, Toolchain } from "./toolchain.ts";

export function ruby({ has }: Project): Toolchain | null {
  if (!has("Gemfile")) return null;
  const rake = has("Rakefile") ? ["bundle exec rake test"] : [];
  return { setup: ["bundle install"], checks: has("spec") ? ["bundle exec rspec"] : rake };
}

const plainLines = ({ ci }: Project) => ci.map((job) => job.map(({ text }) => text).filter(standsAlone));

const CARGO: Choosing = {
  start: /^(?:\w+=.* )?cargo test(?!\S)(?!.* --test[ =])/,
  options: optionsOf("--(?:all-features|no-default-features)|--(?= .*--skip)", "--features|--exclude|--skip"),
  building: optionsOf("--all-features", "--features"),
};
const GO: Choosing = {
  start: /^(?:\w+=.* )?go test(?!\S)(?!.* --?(?:bench|fuzz))/,
  options: optionsOf("--?short", "--?(?:tags|run|skip)"),
  building: optionsOf("(?!)", "--?tags"),
};

export function cargo(project: Project): Toolchain | null {
  if (!project.has("Cargo.toml")) return null;
  const manifest = project.read("Cargo.toml");
  // At a workspace's root, `cargo test` alone tests only the root package.
  const isWorkspace = /^\[workspace[\].]/m.test(manifest) && !/^default-members/m.test(manifest);
  const check = (options: string) =>
    `cargo test${isWorkspace || options.includes("--exclude") ? " --workspace" : ""}${options}`;
  // A line for one kind of target counts only if none runs them all, and if nothing in it may leave out other tests.
  const isPart = (line: string) => / --(?:lib|bins|tests)(?!\S)/.test(line);
  const jobs = plainLines(project);
  const whole = jobs.map((job) => job.filter((line) => !isPart(line)));
  const parts = jobs
    .flat()
    .filter((line) => isPart(line) && /^cargo(?!.* --(?:target|no-default|skip|exclude))/.test(line));
  return { setup: [], checks: likeCi([...whole, parts], CARGO, check) };
}

export function go(project: Project): Detected | null {
  if (!project.has("go.mod")) return null;
  const runs = (verb: string) => project.ci.flat().some(({ words }) => words[0] === "go" && words[1] === verb);
  // `./...` stops at another module.
  const tests = likeCi(plainLines(project), GO, (options) => `go test${options} ./...`);
  const tags = GO.building && tests[0]?.match(GO.building)?.[0];
  const vet = runs("test") && !runs("vet") ? [] : [`${tests[0]?.split("go test")[0]}go vet${tags ?? ""} ./...`];
  return { setup: [], checks: [...vet, ...tests], standsApart: true };
}

/** A project that can be built with both Maven and Gradle has one set of tests. A wrapper pins the version. */
export function java({ has }: Project): Toolchain | null {
  const maven = has("mvnw") ? "./mvnw" : "mvn";
  if (has("pom.xml")) return { setup: [], checks: [`${maven} --batch-mode --quiet test`] };
  if (!["gradlew", "build.gradle", "build.gradle.kts"].some(has)) return null;
  return { setup: [], checks: [`${has("gradlew") ? "./gradlew" : "gradle"} --no-daemon test`] };
}

/** Where there are both, `check` either runs the tests with what they need, or is a check of its own. */
export function make({ read }: Project): Toolchain {
  const rules = readMakefile(read("Makefile").replaceAll("\r", ""));
  const check = rules.get("check");
  const only = (...targets: string[]) => ({ setup: [], checks: targets.map((target) => `make ${target}`) });
  if (check && /test/.test([...check.prerequisites, ...check.recipe].join(" "))) return only("check");
  if (rules.get("test")?.prerequisites.includes("check")) return only("test");
  return only(...["check", "test"].filter((target) => rules.has(target)));
}

const KNOWN_INSTALLER = /^(?:npm|pnpm|yarn|bun|pip3?|python3?|uv|poetry|bundle) /;

/**
 * For a toolchain that Pawl does not know: the CI's first tests, after its installs, builds and linters. What else it
 * runs may be meant for a machine that is thrown away.
 */
export function asInCi({ ci }: Project, hasSetup: boolean): Toolchain {
  const jobs = ci.map((job) => job.flatMap(({ text, isInner }) => (!isInner && standsAlone(text) ? text : [])));
  const isTest = (command: string) => RUNS_TESTS.test(command) && !INSTALLS.test(command);
  const job = jobs.find((commands) => commands.some(isTest)) ?? [];
  const commands = job.slice(0, job.findIndex(isTest) + 1);
  return {
    setup: commands.filter((command) => INSTALLS.test(command) && !(hasSetup && KNOWN_INSTALLER.test(command))),
    checks: commands.filter(
      (command) =>
        !INSTALLS.test(command) && [BUILDS, CHECKS_TYPES, LINTS, RUNS_TESTS].some((kind) => kind.test(command)),
    ),
  };
}

export function inFolder(folder: string, command: string): string {
  return folder === "." ? command : `cd ${shellWord(folder)} && ${command}`;
}
