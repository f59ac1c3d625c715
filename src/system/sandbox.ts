import { execFile } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { messageOf } from "../errors.ts";
import { oneLine } from "../text/inert.ts";
import { findProgram, namesIn, pathWithin, withoutLinks } from "./files.ts";

export interface Sandbox {
  name: "bubblewrap" | "sandbox-exec";
  program: string;
}

export type Access = "write" | "read" | "hide";

/** `standIn` is a folder that the program finds at that path instead. Only bubblewrap can do that. */
export type Rule = [path: string, access: Access, standIn?: string];

/** What a program may touch. The network is always open. */
export interface Confinement {
  sandbox: Sandbox;
  /** By real path. Each covers all that is below it, so the rule for the longest path wins. */
  rules: Map<string, Access>;
  /** The stand-ins of the rules that have one. */
  standIns?: Map<string, string>;
  /** Set if all else is read-only. The program then has this folder as /tmp, and sees no process but its own. */
  temp: string | null;
  /** An empty file, which stands in for each hidden one. */
  blank: string;
}

const SANDBOX_EXEC = "/usr/bin/sandbox-exec";
const OWN_PROCESSES = ["--unshare-pid", "--proc", "/proc", "--unshare-ipc", "--die-with-parent"];
const TRIAL_MS = 30_000;

/** The sandbox that works on this machine, or why there is none. Being installed is not enough, so it is tried. */
export async function findSandbox(env: NodeJS.ProcessEnv): Promise<Sandbox | { none: string }> {
  const isMac = process.platform === "darwin";
  const program = isMac ? SANDBOX_EXEC : findProgram("bwrap", env);
  if (!program) return { none: "bubblewrap is not installed" };
  const sandbox: Sandbox = { name: isMac ? "sandbox-exec" : "bubblewrap", program };
  const [, ...args] = sandboxCommand({ sandbox, rules: new Map(), temp: "/tmp", blank: "" });
  try {
    await promisify(execFile)(program, [...args, "/bin/sh", "-c", ":"], { cwd: "/", env: {}, timeout: TRIAL_MS });
    return sandbox;
  } catch (error) {
    const said = (error as { stderr?: string }).stderr || messageOf(error);
    return { none: `${sandbox.name} does not work here (${oneLine(said, 200)})` };
  }
}

/** Some of the words of a sandbox's command line. Those that hide a file fail unless the path that they `need` is there. */
export interface SandboxPart {
  words: string[];
  need?: string;
}

/** What to put before a program and its arguments, so that it runs confined. */
export function sandboxCommand(confinement: Confinement): string[] {
  return sandboxParts(confinement).flatMap(({ words }) => words);
}

export function sandboxParts(confinement: Confinement): SandboxPart[] {
  const { name, program } = confinement.sandbox;
  const rules = [...confinement.rules].sort(([one], [other]) => one.length - other.length);
  return name === "bubblewrap"
    ? [{ words: [program] }, ...mounts(confinement, rules), { words: ["--"] }]
    : [{ words: [program, "-p", profile(confinement, rules)] }];
}

export function accessTo({ rules, temp }: Confinement, path: string): Access {
  const covering = [...rules].filter(([folder]) => pathWithin(folder, path) !== null);
  const [innermost] = covering.sort(([one], [other]) => other.length - one.length);
  return innermost?.[1] ?? (temp ? "read" : "write");
}

/** Later mounts cover earlier ones. A path may have gone since its rule was made, as another job's worktree does. */
function mounts({ temp, blank, standIns }: Confinement, rules: [string, Access][]): SandboxPart[] {
  const last: SandboxPart[] = [];
  const mount = ([path, access]: [string, Access]): SandboxPart | [] => {
    const source = standIns?.get(path) ?? path;
    const below = source === path ? [] : rules.flatMap(([each]) => (each.startsWith(`${path}/`) ? each : []));
    // A read-only stand-in may have no place on which to mount those.
    if (access === "read" && below.length > 0) {
      last.push({ words: ["--remount-ro", path] });
      return { words: ["--tmpfs", path, ...linksTo(source, path, below)] };
    }
    if (access !== "hide") return { words: [access === "write" ? "--bind-try" : "--ro-bind-try", source, path] };
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) return [];
    return { words: stats.isDirectory() ? ["--tmpfs", path] : ["--ro-bind", blank, path], need: path };
  };
  return [
    { words: [temp ? "--ro-bind" : "--bind", "/", "/", "--dev-bind", "/dev", "/dev", "--cap-drop", "ALL"] },
    ...(temp ? [{ words: [...OWN_PROCESSES, "--bind", temp, "/tmp"] }] : []),
    ...rules.flatMap(mount),
    ...last,
  ];
}

/** Fills `folder` with links into its stand-in, around the paths that are `mounted`. A build may yet make what one lacks. */
function linksTo(standIn: string, folder: string, mounted: string[]): string[] {
  return [...new Set([standIn, folder].flatMap(namesIn))].flatMap((name) => {
    const [source, path] = [join(standIn, name), join(folder, name)];
    if (mounted.includes(path)) return [];
    return mounted.some((each) => each.startsWith(`${path}/`))
      ? linksTo(source, path, mounted)
      : ["--symlink", usersLink(source, path) ?? source, path];
  });
}

/** Where `path` leads, if it is a link out of its folder that the stand-in lacks, or has too. */
function usersLink(source: string, path: string): string | null {
  const target = existsSync(path) ? withoutLinks(path) : path;
  const isShared = !existsSync(source) || withoutLinks(source) === target;
  return isShared && pathWithin(dirname(path), target) === null ? target : null;
}

const MAC_STRICT = [
  "(deny file-write*)",
  '(allow file-write* (subpath "/dev") (subpath "/private/tmp") (subpath "/private/var/folders"))',
  "(deny process-info* signal) (allow process-info* signal (target same-sandbox))",
  '(deny sysctl-read (sysctl-name-prefix "kern.procargs"))',
];

/** The last line that matches wins. */
function profile({ temp }: Confinement, rules: [string, Access][]): string {
  const lines = rules.flatMap(([path, access]) => {
    const below = `(subpath ${JSON.stringify(path)})`;
    const seeing = access === "hide" ? "deny" : "allow";
    return [
      `(${seeing} file-read-data ${below})`,
      `(${seeing} network-outbound (remote unix-socket ${below}))`,
      `(${access === "write" ? "allow" : "deny"} file-write* ${below})`,
    ];
  });
  return ["(version 1) (allow default)", ...(temp ? MAC_STRICT : []), ...lines].join("\n");
}

/** What a person can do about `findSandbox` having found none. */
export function howToGetSandbox(): string {
  if (process.platform === "darwin") return "Start Pawl from a terminal that is not itself in a sandbox.";
  if (statSync("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", { throwIfNoEntry: false }))
    return "Run `sudo apt install bubblewrap apparmor-profiles`, and then `sudo ln -s /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && sudo systemctl reload apparmor`.";
  return "Install bubblewrap, as with `apt install bubblewrap` or `dnf install bubblewrap`. A container must also allow user namespaces, as with `docker run --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined`.";
}
