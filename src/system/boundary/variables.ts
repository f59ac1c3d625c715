// Which of the user's variables a job gets.
import { delimiter, join } from "node:path";
import { unescape as decoded } from "node:querystring";
import { pathToFileURL } from "node:url";
import picomatch from "picomatch";
import { homeOf } from "../environment.ts";
import { pathWithin, withoutLinks } from "../files.ts";

/** Tells whether a name is among these, in which `*` stands for any text. */
export function nameMatcher(patterns: readonly string[]): (name: string) => boolean {
  return patterns.length > 0 ? picomatch([...patterns], { bash: true, dot: true }) : () => false;
}

const names = (...lines: string[]) => nameMatcher(lines.join(" ").split(" "));

const isSystems = names(
  "HOME USER LOGNAME SHELL PATH TERM COLORTERM NO_COLOR FORCE_COLOR LANG LANGUAGE LC_* TZ TZDIR HOSTNAME CI PAWL_*",
  "XDG_* DISPLAY WAYLAND_DISPLAY XAUTHORITY LOCALE_ARCHIVE LOCPATH TERMINFO* FONTCONFIG_* WSL_DISTRO_NAME __CF_*",
  "{HTTP,HTTPS,FTP,ALL,NO}_PROXY {http,https,ftp,all,no}_proxy SSL_CERT_* *_CA_BUNDLE *_CA_CERTS *_CA_CERTS_FILE",
  "GIT_{AUTHOR,COMMITTER}_* GIT_CONFIG_{NOSYSTEM,SYSTEM,GLOBAL} GIT_SSL_CA* GIT_EXEC_PATH GIT_LFS_SKIP_SMUDGE EMAIL",
);
const isToolchains = names(
  "NODE_* {npm,pnpm}_config_* {NPM,PNPM}_CONFIG_* PNPM_HOME YARN_* BUN_* COREPACK_* DENO_{DIR,INSTALL,CERT}",
  "PYTHON* PIP_* PIPX_* PIPENV_* UV_* POETRY_* PDM_* HATCH_* CONDA_* MAMBA_* WORKON_HOME {OPENBLAS,OMP,MKL}_*",
  "GO{ROOT,PATH,BIN,CACHE,MODCACHE,FLAGS,PROXY,NOPROXY,PRIVATE,SUMDB,NOSUMDB,INSECURE,AUTH,TOOLCHAIN,ENV,WORK}",
  "GO{OS,ARCH,AMD64,EXPERIMENT,DEBUG,MAXPROCS,MEMLIMIT,TELEMETRY,111MODULE} CGO_* CARGO_* RUST* {S,}CCACHE_DIR",
  "JAVA_* JDK_* _JAVA_OPTIONS CLASSPATH M2_HOME MAVEN_* MVNW_* GRADLE_* ORG_GRADLE_PROJECT_* SBT_OPTS COURSIER_*",
  "ANDROID_{HOME,SDK_ROOT,NDK_HOME} DOTNET_* NUGET_* GEM_{HOME,PATH} BUNDLE_* RUBY* COMPOSER_* PHP_INI_* PERL5*",
  "MIX_* ERL_* FLUTTER_ROOT PUB_CACHE R_{HOME,LIBS*} LUA_{C,}PATH JULIA_* OPAM* OCAML* GHC* ZIG_*",
  "CC CXX AR LD {C,CXX,CPP,LD,MAKE}FLAGS CPATH {C,CPLUS}_INCLUDE_PATH LIBRARY_PATH {LD,DYLD,DYLD_FALLBACK}_LIBRARY_PATH",
  "PKG_CONFIG* CMAKE_* VCPKG_ROOT OPENSSL_* LIBCLANG_PATH PROTOC CUDA_* SDKROOT DEVELOPER_DIR MACOSX_DEPLOYMENT_TARGET",
  "{NVM,FNM,VOLTA,ASDF,MISE,PROTO,PYENV,RBENV,NODENV,GOENV,JENV,SDKMAN,HOMEBREW,NIX}_* rvm_*",
  "PLAYWRIGHT_{BROWSERS_PATH,SKIP_*} PUPPETEER_* CYPRESS_{CACHE_FOLDER,INSTALL_BINARY} {CHROME,FIREFOX}_{BIN,PATH}",
  "DOCKER_{HOST,CONTEXT,CONFIG,BUILDKIT,DEFAULT_PLATFORM} CONTAINER_HOST TESTCONTAINERS_* PG{HOST,PORT}",
  "HUSKY LEFTHOOK* PRE_COMMIT_* DO_NOT_TRACK *_TELEMETRY_DISABLED",
);
/** A shell's or a package manager's notes on the process that started Pawl, and what Pawl sets itself. */
const isBesideThePoint = names(
  "_ PWD OLDPWD SHLVL INIT_CWD NODE COLOR EDITOR PAGER COLUMNS LINES npm_{package,lifecycle}_* npm_{command,*execpath}",
  "PORT TMP TEMP TMPDIR GIT_{DIR,WORK_TREE,INDEX_FILE,COMMON_DIR,PREFIX}",
  // Each would have two trees share one build, or one set of installed packages.
  "PYTHONPYCACHEPREFIX VIRTUAL_ENV UV_PROJECT_ENVIRONMENT CARGO_{BUILD_,}TARGET_DIR",
);

const CREDENTIAL_NAME =
  /token|secret|passw|passphrase|credential|(?<!g|x|o)auth(?!or)|(?:_|api|signing|private|access)key(?:_|$)|(?:_|\b)(?:pass|pwd?|pat|otp)(?:_|$)/i;
const LOGIN_IN_URL = /:\/\/[^\s/@]+@/;
/** As in `-Drepo.password=…`. */
const LOGIN_IN_FLAGS = /(?:token|secret|password|passphrase|api_?key)s?\s*=/i;

/** A proxy's login is let through, since nothing could be fetched without it. */
export function holdsCredential(name: string, value: string): boolean {
  return (
    CREDENTIAL_NAME.test(name) || LOGIN_IN_FLAGS.test(value) || (LOGIN_IN_URL.test(value) && !/_proxy$/i.test(name))
  );
}

export interface SortedVariables {
  /** The system's, the toolchains', and those that the user listed. */
  given: NodeJS.ProcessEnv;
  withheld: Record<string, string>;
}

/** `keyNames` hold the agents' keys. Only its whole name in `listed` lets one of those through. */
export function sortVariables(env: NodeJS.ProcessEnv, listed: string[], keyNames: string[]): SortedVariables {
  const isListed = nameMatcher(listed);
  const sorted: SortedVariables = { given: {}, withheld: {} };
  for (const [name, value] of Object.entries(env)) {
    if (value === undefined || isBesideThePoint(name)) continue;
    // Bundler names a registry's login after its host.
    const isHarmless = !holdsCredential(name, value) && !/^BUNDLE_.*__/.test(name);
    const isWanted = isListed(name) || ((isSystems(name) || isToolchains(name)) && isHarmless);
    sorted[(keyNames.includes(name) ? listed.includes(name) : isWanted) ? "given" : "withheld"][name] = value;
  }
  const venv = env.VIRTUAL_ENV;
  const path = env.PATH?.split(delimiter).filter((folder) => !venv || pathWithin(venv, folder) === null);
  return { ...sorted, given: { ...sorted.given, PATH: path?.join(delimiter) } };
}

/** Where a path may begin in a value: by itself, in a list, after a flag such as `-I`, or in an address. */
const PATH_START = String.raw`(?<=^|[\s:;,="'@]|:/+|(?:^|\s)-\w+)`;

/** The paths in a value that start from the root or, with `~`, from HOME. */
export function pathsIn(value: string): string[] {
  const words = value.match(new RegExp(String.raw`${PATH_START}~?/(?!/)[^\s:;,="'?]*`, "g")) ?? [];
  return [...new Set([...value.split(delimiter).filter((part) => /^~?\/(?!\/)/.test(part)), ...words])];
}

/**
 * Gives a function that turns every path into one of the user's checkouts, in any variable, into the same path in a
 * worktree. Otherwise the checks would test the user's copy.
 */
export function redirector(env: NodeJS.ProcessEnv, checkouts: string[]): (worktree: string) => NodeJS.ProcessEnv {
  const home = withoutLinks(homeOf(env));
  const innermostFirst = checkouts.toSorted((one, other) => other.length - one.length);
  const leadsBack = (path: string): { path: string; inner: string }[] => {
    const full = path.replace(/^~/, homeOf(env));
    for (const spelling of [full, decoded(full)].flatMap((each) => [each, withoutLinks(each)])) {
      const checkout = innermostFirst.find((each) => pathWithin(each, spelling) !== null);
      // Where HOME lies in the checkout, as with a repository of dotfiles, the toolchains in it are not the project's.
      if (checkout && (pathWithin(checkout, home) === null || pathWithin(home, spelling) === null))
        return [{ path, inner: pathWithin(checkout, spelling) ?? "" }];
    }
    return [];
  };
  const leading = Object.entries(env).flatMap(([name, value = ""]) => {
    const spelledOut = checkouts.filter((checkout) => value.includes(checkout));
    const found = name === "PAWL_HOME" ? [] : [...pathsIn(value), ...spelledOut].flatMap(leadsBack);
    return found.length > 0 ? { name, value, found: found.sort((a, b) => b.path.length - a.path.length) } : [];
  });
  return (worktree) => {
    const changed = leading.map(({ name, value, found }) => {
      const any = found.map(({ path }) => path.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|");
      const whole = new RegExp(String.raw`${PATH_START}(?:${any})(?=$|[/\s:;,"'?])`, "g");
      const inWorktree = (path: string) => join(worktree, found.find((each) => each.path === path)?.inner ?? "");
      const spelled = (path: string, at: number) =>
        /file:\/*$/.test(value.slice(0, at)) ? pathToFileURL(inWorktree(path)).pathname : inWorktree(path);
      return [name, value.replace(whole, spelled)];
    });
    return { ...env, ...Object.fromEntries(changed) };
  };
}
