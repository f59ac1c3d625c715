// A build tool's cached result is no run.
import { join } from "node:path";
import { goSettings } from "../system/boundary/toolchains.ts";
import { homeOf } from "../system/environment.ts";
import { readIfPresent } from "../system/files.ts";

/** Each of these tools would replay what a task printed in another tree, going by the inputs that it was told of. */
const NO_REPLAYS = {
  TURBO_FORCE: "true",
  NX_SKIP_NX_CACHE: "true",
  NX_DAEMON: "false",
  WIREIT_CACHE: "none",
  MOON_CACHE: "off",
  RUSH_BUILD_CACHE_ENABLED: "0",
};

/** Has the tools that cache results run their tasks. Compilers keep their caches, which go by all that they read. */
export function withoutCachedResults(env: NodeJS.ProcessEnv, worktree: string): NodeJS.ProcessEnv {
  const plus = (value: string | undefined, more: string) => `${value ?? ""} ${more}`.trim();
  const cargo = env.CARGO_HOME || join(homeOf(env), ".cargo");
  const sharesTarget = ["config.toml", "config"].some((name) =>
    /^[^#\n]*\btarget-dir\b/m.test(String(readIfPresent(join(cargo, name)))),
  );
  return {
    ...env,
    ...NO_REPLAYS,
    // A flag that comes later wins.
    GOFLAGS: plus("-count=1", goSettings(env).GOFLAGS ?? ""),
    GRADLE_OPTS: plus(env.GRADLE_OPTS, "-Dorg.gradle.caching=false"),
    MAVEN_OPTS: plus(env.MAVEN_OPTS, "-Dmaven.build.cache.enabled=false"),
    ...(sharesTarget && { CARGO_TARGET_DIR: join(worktree, "target") }),
  };
}
