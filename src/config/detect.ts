import { existsSync } from "node:fs";
import { join } from "node:path";
import { readMakefile } from "../proof/guard/makefile.ts";
import { readIfPresent } from "../system/files.ts";
import { node } from "./toolchains/node.ts";
import { python } from "./toolchains/python.ts";
import type { Project, Toolchain } from "./toolchains/toolchain.ts";

function ruby({ has }: Project): Toolchain | null {
  const checks = has("spec") ? ["bundle exec rspec"] : has("Rakefile") ? ["bundle exec rake test"] : [];
  return has("Gemfile") ? { setup: ["bundle install"], checks } : null;
}

function cargo({ has, read }: Project): Toolchain | null {
  if (!has("Cargo.toml")) return null;
  // At a workspace's root, `cargo test` alone tests only the root package.
  const isWorkspace = /^\[workspace[\].]/m.test(read("Cargo.toml")) && !/^default-members/m.test(read("Cargo.toml"));
  return { setup: [], checks: [isWorkspace ? "cargo test --workspace" : "cargo test"] };
}

function go({ has }: Project): Toolchain | null {
  return has("go.mod") ? { setup: [], checks: ["go vet ./...", "go test ./..."] } : null;
}

/** A project that can be built with both Maven and Gradle has one set of tests. A wrapper pins the version. */
function java({ has }: Project): Toolchain | null {
  const maven = has("mvnw") ? "./mvnw" : "mvn";
  if (has("pom.xml")) return { setup: [], checks: [`${maven} --batch-mode --quiet test`] };
  return has("gradlew") ? { setup: [], checks: ["./gradlew --no-daemon test"] } : null;
}

/** Where there are both, `check` either runs the tests with what they need, or is a check of its own. */
function makeTargets({ read }: Project): string[] {
  const rules = readMakefile(read("Makefile").replaceAll("\r", ""));
  const check = rules.get("check");
  if (check && /test/.test([...check.prerequisites, ...check.recipe].join(" "))) return ["check"];
  if (rules.get("test")?.prerequisites.includes("check")) return ["test"];
  return ["check", "test"].filter((target) => rules.has(target));
}

const DETECTORS = [node, python, ruby, cargo, go, java];

export function detectToolchain(root: string, hasOwnChecks = false): Toolchain {
  const project: Project = {
    hasOwnChecks,
    has: (name) => existsSync(join(root, name)),
    read: (name) => readIfPresent(join(root, name))?.toString() ?? "",
  };
  const found = DETECTORS.flatMap((detect) => detect(project) ?? []);
  const checks = found.flatMap((toolchain) => toolchain.checks);
  return {
    setup: found.flatMap((toolchain) => toolchain.setup),
    checks: checks.length > 0 ? checks : makeTargets(project).map((target) => `make ${target}`),
  };
}
