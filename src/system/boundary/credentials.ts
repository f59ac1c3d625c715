// Which of the user's files a command may not read.
import { lstatSync, readFileSync, type Stats, statSync } from "node:fs";
import { basename, join } from "node:path";
import { homeOf, xdgFolder } from "../environment.ts";
import { namesIn, pathWithin } from "../files.ts";
import { holdsCredential, pathsIn } from "./variables.ts";

const words = (...lines: string[]) => lines.join(" ").split(" ");

/** Below HOME. These are hidden whatever they look like. */
const IN_HOME = words(
  ".ssh .gnupg .aws .azure .kube .oci .netrc .pgpass .my.cnf .git-credentials .pypirc .password-store .s3cfg .boto",
  ".terraform.d .pulumi .claude .claude.json .codex .gemini .gem/credentials .cache/huggingface/token",
  ".cache/huggingface/stored_tokens .git-credential-cache .cache/git/credential Library/Keychains",
);
const IN_CONFIG = words("gh hub glab-cli gcloud op rclone sops git/credentials containers/auth.json opencode");
const IN_DATA = words("keyrings kwalletd opencode");
/** Through these, a program can use keys that it cannot read, or have something run outside the sandbox. */
const IN_RUNTIME = /^(?:bus|systemd|gnupg|keyring|gcr|containers)$|ssh|vscode/;
const LEADS_TO_CREDENTIALS =
  /^(?:KUBECONFIG|GNUPGHOME|NETRC|PGPASSFILE|GH_CONFIG_DIR|CLOUDSDK_CONFIG|CODEX_HOME|CLAUDE_CONFIG_DIR)$/;

/** Tools that a command may need, and that no variable need lead to. */
const TOOLS = new Set(
  words(
    ".gitconfig .local .nvm .fnm .volta .asdf .pyenv .rbenv .rvm .nodenv .sdkman .rustup .conda .dotnet .nix-profile .Xauthority",
    ".colima .orbstack .rd git go mise fnm pipx uv pnpm fonts fontconfig",
  ),
);

const CREDENTIAL_FILE =
  /credential|token|secret|passw|(?:^|[^a-z])(?:o?auth|(?:api)?keys?)(?:$|[^a-z])|_history$|\.pem$/i;
const CREDENTIAL_TEXT =
  /(?:token|secret|passw|api_?key|_key|_pat\b)\w*["']?\s*[=: ]\s*["']?[\w+/.-]{8}|:\/\/[^\s/@:]+:[^\s/@$]+@|PRIVATE KEY-|authorization:/i;
const CODE = /\.(?:[cm]?js|ts|py|rb|sh|md|h|so)$|\/(?:bash_completion|nvm-exec)$/;
const MOST_HIDDEN_APART = 3;
const LARGEST_READ_BYTES = 100_000;
const MOST_LOOKED_AT = 50;

/**
 * No list can name every tool's login. So besides the known ones, this takes each of the user's settings that they keep
 * from other users, or that is named or written as a credential is. `needed` are the toolchains' paths, which stay.
 */
export function credentialPaths(env: NodeJS.ProcessEnv, withheld: Record<string, string>, needed: string[]): string[] {
  const [home, config, data] = [homeOf(env), xdgFolder(env, "config"), xdgFolder(env, "data")];
  const isNeeded = (path: string) =>
    TOOLS.has(basename(path)) || [config, data, ...needed].some((each) => pathWithin(path, each) !== null);
  const settings = [
    ...entriesOf(home).filter((path) => basename(path).startsWith(".")),
    ...[config, data, join(home, "Library/Application Support")].flatMap(entriesOf),
  ];
  const named = Object.entries(withheld).flatMap(([name, value]) =>
    holdsCredential(name, "") || LEADS_TO_CREDENTIALS.test(name) ? pathsIn(value) : [],
  );
  return [
    ...knownCredentials(env),
    ...(env.XDG_RUNTIME_DIR ? entriesOf(env.XDG_RUNTIME_DIR).filter((path) => IN_RUNTIME.test(basename(path))) : []),
    ...named.filter((path) => !isNeeded(path)),
    ...settings.flatMap((path) => credentialsAt(path, isNeeded(path))),
  ];
}

export function knownCredentials(env: NodeJS.ProcessEnv): string[] {
  return [
    ...IN_HOME.map((name) => join(homeOf(env), name)),
    ...IN_CONFIG.map((name) => join(xdgFolder(env, "config"), name)),
    ...IN_DATA.map((name) => join(xdgFolder(env, "data"), name)),
  ];
}

export function isCredentialFile(path: string): boolean {
  return (
    Boolean(statsOf(path)?.isFile()) && !CODE.test(path) && (CREDENTIAL_FILE.test(basename(path)) || holdsLogin(path))
  );
}

/** What SSH needs, besides a key, for a user who gives jobs their SSH agent. */
export function publicAmongCredentials(env: NodeJS.ProcessEnv): string[] {
  return [join(homeOf(env), ".ssh/known_hosts")];
}

/** Whoever reaches one of these can have a container do anything. */
export function dockerSockets(env: NodeJS.ProcessEnv): string[] {
  const inHome = [".docker/run", ".docker/desktop", ".colima", ".orbstack/run", ".rd/docker.sock"];
  return [
    ...["/var/run/docker.sock", "/run/podman", "/run/containerd"],
    ...inHome.map((name) => join(homeOf(env), name)),
    ...(env.XDG_RUNTIME_DIR ? ["docker.sock", "podman"].map((name) => join(env.XDG_RUNTIME_DIR ?? "", name)) : []),
    ...[env.DOCKER_HOST, env.CONTAINER_HOST].flatMap((host) => (host?.startsWith("unix:") ? pathsIn(host) : [])),
  ];
}

/**
 * A folder that is open to others keeps all but the credentials in it. A toolchain's is full of code that speaks of
 * tokens, so only its settings are looked at. In any other, every file is, whatever it is called.
 */
function credentialsAt(path: string, isNeeded: boolean): string[] {
  if (isNeeded) return usualSettings(path).filter(isCredentialFile);
  const isPrivate = (each: string) => ((statsOf(each)?.mode ?? 0o777) & 0o044) === 0;
  const isSecret = (each: string) => isPrivate(each) || CREDENTIAL_FILE.test(basename(each));
  if (isSecret(path)) return [path];
  const found = nearestFiles(path).filter((file) => isSecret(file) || holdsLogin(file));
  // Each costs a mount.
  return found.length > MOST_HIDDEN_APART ? [path] : found;
}

function usualSettings(path: string): string[] {
  const inner = entriesOf(path).filter((each) =>
    /^(?:config|auth|accounts?|profiles?|contexts?|credentials?|tokens?)$/.test(basename(each)),
  );
  return [path, ...[path, ...inner].flatMap((folder) => entriesOf(folder).slice(0, MOST_LOOKED_AT))];
}

/** The files at a path, from the top down, as far as there is time to look. Links to folders are not followed. */
function nearestFiles(top: string): string[] {
  const paths = [top];
  for (const path of paths) {
    if (paths.length > MOST_LOOKED_AT) break;
    if (path === top || attempt(() => lstatSync(path))?.isDirectory())
      paths.push(...entriesOf(path).slice(0, MOST_LOOKED_AT));
  }
  return [...new Set([...paths, ...usualSettings(top)])].filter((path) => statsOf(path)?.isFile());
}

export function holdsLogin(file: string): boolean {
  return (statsOf(file)?.size ?? 0) < LARGEST_READ_BYTES && CREDENTIAL_TEXT.test(textOf(file));
}

// What Pawl cannot look at, no job can either.

function entriesOf(folder: string): string[] {
  return namesIn(folder).map((name) => join(folder, name));
}

function statsOf(path: string): Stats | undefined {
  return attempt(() => statSync(path));
}

function textOf(path: string): string {
  return attempt(() => readFileSync(path, "latin1")) ?? "";
}

function attempt<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}
