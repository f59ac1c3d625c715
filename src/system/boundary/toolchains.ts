// Where each toolchain keeps what it downloads, and how it finds its package registry.
import { existsSync, mkdirSync } from "node:fs";
import { userInfo } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import { parseEnv } from "node:util";
import { homeOf, xdgFolder } from "../environment.ts";
import { findProgram, readIfPresent } from "../files.ts";

/** A package registry's settings. They often hold a token. */
export interface Registry {
  /** Paths that are not absolute start from HOME. */
  files: string[];
  /** The variables that may hold its credentials. */
  variables: RegExp;
  /** A command that fetches packages as it runs. */
  fetches: RegExp;
  /** Files at the top of a project whose every command may fetch. */
  markers: string[];
}

/** Matches a command line that has one of these programs as a word. */
function running(programs: string): RegExp {
  return new RegExp(String.raw`(?:^|[\s;&|(/'"])(?:${programs})(?:$|[\s;&|)'"])`);
}

export function registriesOf(env: NodeJS.ProcessEnv): Registry[] {
  const config = xdgFolder(env, "config");
  const [cargo, gradle] = [env.CARGO_HOME || ".cargo", env.GRADLE_USER_HOME || ".gradle"];
  const npmrc = env.NPM_CONFIG_USERCONFIG || env.npm_config_userconfig || ".npmrc";
  const pip = [`${config}/pip/pip.conf`, ".pip/pip.conf", `${config}/uv/uv.toml`, `${config}/pypoetry/auth.toml`];
  const registry = (files: string[], variables: RegExp, programs: string, ...markers: string[]) => ({
    files: files.map((file) => fromHome(env, file)),
    variables,
    fetches: running(programs),
    markers,
  });
  return [
    registry(
      [npmrc, ".yarnrc", ".yarnrc.yml", ".bunfig.toml", `${config}/pnpm/rc`, `${config}/pnpm/auth.ini`],
      /^(?:npm_config_|pnpm_config_|YARN_|BUN_|COREPACK_NPM_)/i,
      "(?:npm|pnpm|yarn|bun) (?:ci|install|i|dlx)|npx (?:-y|--yes)",
    ),
    registry(
      [...pip, `${xdgFolder(env, "data")}/uv/credentials`],
      /^(?:PIP_|UV_(?!PUBLISH)|POETRY_HTTP_BASIC_|PDM_PYPI_)/,
      "uvx?|tox|nox|hatch|pip3?",
      ...["uv.lock", "tox.ini", "noxfile.py"],
    ),
    registry([`${cargo}/credentials.toml`, `${cargo}/credentials`], /^CARGO_REGISTRIES_/, "cargo", "Cargo.toml"),
    registry([], /^GO(?:PROXY|AUTH)$/, "go", "go.mod", "go.work"),
    registry([".m2/settings.xml", ".m2/settings-security.xml"], /^(?:MAVEN|MVNW|_?JAVA)_/, "mvn[wd]?", "pom.xml"),
    registry(
      [`${gradle}/gradle.properties`],
      /^(?:ORG_GRADLE_PROJECT_(?!.*sign)|GRADLE_|_?JAVA_)/i,
      "gradlew?",
      ...["gradlew", "build.gradle", "build.gradle.kts"],
    ),
    registry([".sbt/.credentials", ".ivy2/.credentials"], /^COURSIER_/, "sbt", "build.sbt"),
    registry([".nuget/NuGet"], /^NUGET_/, "dotnet"),
    registry([".bundle/config", ".gemrc"], /^BUNDLE_/, "bundle install"),
    registry([".composer/auth.json", `${config}/composer/auth.json`], /^COMPOSER_/, "composer (?:install|update)"),
    registry([`${env.DOCKER_CONFIG || ".docker"}/config.json`], /^DOCKER_AUTH_CONFIG$/, "docker|podman"),
  ];
}

/** Go's and Python's tools log in to a registry through ~/.netrc. Much else does too, so no other command gets it. */
export const USES_NETRC = { fetches: running("go|uvx?|pip3?|poetry|pdm|tox|nox"), markers: ["go.mod", "go.work"] };

export function netrcOf(env: NodeJS.ProcessEnv): string {
  return fromHome(env, ".netrc");
}

/** What a project's own settings for a registry are called. They name variables, as in `${NPM_TOKEN}`. */
export const PROJECT_REGISTRY_FILES = [".npmrc", ".yarnrc.yml", "bunfig.toml"];

const CACHE_VARIABLES = [
  ...["npm_config_cache", "NPM_CONFIG_CACHE", "YARN_CACHE_FOLDER", "COREPACK_HOME", "BUN_INSTALL_CACHE_DIR"],
  ...["DENO_DIR", "PLAYWRIGHT_BROWSERS_PATH", "CYPRESS_CACHE_FOLDER", "PUPPETEER_CACHE_DIR", "PRE_COMMIT_HOME"],
  ...["UV_CACHE_DIR", "UV_PYTHON_INSTALL_DIR", "PIP_CACHE_DIR", "POETRY_CACHE_DIR", "WORKON_HOME", "GEM_HOME"],
  ...["GOCACHE", "GOMODCACHE", "CCACHE_DIR", "SCCACHE_DIR", "NUGET_PACKAGES"],
];

/** The folders that toolchains download to and build in. Those of an installed tool are made, since a job could not. */
export function cachesOf(given: NodeJS.ProcessEnv): string[] {
  const env = goSettings(given);
  const [data, state] = [xdgFolder(env, "data"), xdgFolder(env, "state")];
  const within = (folder: string, names: string) => names.split(" ").map((name) => join(folder, name));
  const byProgram = {
    sh: [xdgFolder(env, "cache")],
    npm: [".npm"],
    yarn: [".yarn/berry"],
    pnpm: [...within(env.PNPM_HOME || join(data, "pnpm"), "store .tools"), join(state, "pnpm")],
    bun: [".bun/install/cache"],
    uv: [join(data, "uv/python")],
    pipenv: [join(data, "virtualenvs")],
    hatch: [join(data, "hatch")],
    go: [join(env.GOPATH?.split(delimiter)[0] || "go", "pkg")],
    cargo: [env.CARGO_HOME || ".cargo"],
    java: [".m2/repository", ".m2/wrapper", env.GRADLE_USER_HOME || ".gradle"],
    sbt: [".sbt/boot", ".ivy2"],
    dotnet: [".nuget/packages", join(data, "NuGet")],
    bundle: [".bundle/cache"],
    chromium: [join(xdgFolder(env, "config"), "chromium-headless")],
    "google-chrome": [join(xdgFolder(env, "config"), "google-chrome-headless")],
    mise: [join(state, "mise")],
  };
  const installed = Object.entries(byProgram).flatMap(([program, paths]) => (findProgram(program, env) ? paths : []));
  const named = CACHE_VARIABLES.flatMap((name) => env[name] ?? []).filter((path) => isAbsolute(path));
  for (const path of [...installed, ...named]) tryToMake(fromHome(env, path));
  return [
    ...Object.values(byProgram).flat(),
    ...named,
    ...within(env.RUSTUP_HOME || ".rustup", "toolchains downloads tmp update-hashes"),
    ...[
      ".cache",
      "Library/Caches",
      "Library/pnpm/store",
      "Library/pnpm/.tools",
      ".pnpm-store",
      ".node-gyp",
      ".volta/tmp",
      ".ccache",
    ],
    ...[".gem/ruby", join(data, "gem/ruby"), ".pub-cache/hosted", ".hex/packages", ".konan"],
  ].map((path) => fromHome(env, path));
}

/** Java takes its home from the account and not from HOME, under which its caches are open. The user's own flag wins. */
export function withJavasHome(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  if (!env.HOME || env.HOME === accountsHome() || !findProgram("java", env)) return env;
  return { ...env, JAVA_TOOL_OPTIONS: `-Duser.home="${env.HOME}" ${env.JAVA_TOOL_OPTIONS ?? ""}`.trim() };
}

function accountsHome(): string | null {
  try {
    return userInfo().homedir;
  } catch {
    // A container may run as a user that has no account.
    return null;
  }
}

/** `go env -w` keeps its settings in a file, which variables outrank. */
export function goSettings(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return { ...parseEnv(readIfPresent(join(xdgFolder(env, "config"), "go/env"))?.toString() ?? ""), ...env };
}

/** The programs and the settings that lie among the caches. */
export function fixedAmongCaches(env: NodeJS.ProcessEnv): string[] {
  const [cargo, gradle] = [env.CARGO_HOME || ".cargo", env.GRADLE_USER_HOME || ".gradle"];
  return [
    ...["bin", "env", "config", "config.toml"].map((name) => join(cargo, name)),
    ...["init.d", "init.gradle", "init.gradle.kts"].map((name) => join(gradle, name)),
  ].map((path) => fromHome(env, path));
}

function fromHome(env: NodeJS.ProcessEnv, path: string): string {
  return isAbsolute(path) ? path : join(homeOf(env), path);
}

export function tryToMake(folder: string): void {
  try {
    if (!existsSync(folder)) mkdirSync(folder, { recursive: true });
  } catch {
    // What Pawl cannot make, a job could not make outside the sandbox either.
  }
}
