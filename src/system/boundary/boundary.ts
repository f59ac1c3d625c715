import { existsSync, realpathSync, writeFileSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { homeOf, pawlHome, privateFolder } from "../environment.ts";
import { pathWithin, readIfPresent, withoutLinks } from "../files.ts";
import type { Access, Confinement, Rule, Sandbox } from "../sandbox.ts";
import { closeHome, stateOf } from "./agents-home.ts";
import { credentialPaths, dockerSockets, knownCredentials, publicAmongCredentials } from "./credentials.ts";
import { type LinkedProgram, linkedPrograms, linkPrograms, programsOfProject } from "./programs.ts";
import { withOwnPython } from "./python.ts";
import { ensureTempFolder, neededFromTmp, ownRuntimeFolder, scriptsNamedBy } from "./temp.ts";
import {
  cachesOf,
  fixedAmongCaches,
  netrcOf,
  PROJECT_REGISTRY_FILES,
  type Registry,
  registriesOf,
  tryToMake,
  USES_NETRC,
  withJavasHome,
} from "./toolchains.ts";
import { neededOf, type Untracked } from "./untracked.ts";
import { nameMatcher, pathsIn, redirector, sortVariables } from "./variables.ts";

/** All that a program is started with, as far as what it can reach goes. */
export interface JobReach {
  env: NodeJS.ProcessEnv;
  /** Null where there is no sandbox. */
  confinement: Confinement | null;
}

export interface BoundaryOptions {
  env: NodeJS.ProcessEnv;
  sandbox: Sandbox | { none: string };
  /** The user's checkouts, first the one that the settings come from, and their git directory. */
  checkouts: [string, ...string[]];
  commonDir: string;
  untracked: Untracked[];
  /** The settings `env` and `writable`. */
  listed: string[];
  writable: string[];
  /** The variables that hold the agents' keys. */
  keyNames: string[];
  /** The user has git sign in every repository, and so in those that tests make. */
  signsEverywhere: boolean;
  mayUseDocker: boolean;
  /** The settings say `sandbox = false`. */
  isWaived?: boolean;
}

/** Where a job runs. */
export interface Place {
  path: string;
  /** The worktree's number in its pool, if it has one. */
  number?: number;
  /** What it may do in the git directory, and beside the worktree. */
  rules: Rule[];
}

export interface CommandNeeds {
  /** It may use any package registry. */
  installs?: boolean;
  /** The folder of the git hooks that it runs. Those may lead into the checkout, so it sees that as it is. */
  hooks?: string;
}

const each = (access: Access, paths: string[]) => paths.map((path): Rule => [path, access]);

/** What a job can reach: its variables, and the files that it may read and write. */
export class Boundary {
  readonly sandbox: Sandbox | null;
  readonly whyNoSandbox: string | null;
  /** A change may steer its reviewer, whose commands so need a sandbox, or the user's word that they may do without. */
  readonly letsReviewersRun: boolean;
  /** All of the user's variables. They are for Pawl's own use. */
  readonly usersEnv: NodeJS.ProcessEnv;
  readonly keyNames: string[];
  /** The user's variables that a check does not get. */
  readonly withheld: Record<string, string>;
  /** The folders under `writable`. */
  readonly writable: string[];
  /** What no job may change. */
  readonly guarded: string[];
  /** The Docker sockets here that jobs may not use. */
  readonly closedSockets: string[];
  readonly #options: BoundaryOptions;
  readonly #given: NodeJS.ProcessEnv;
  readonly #registries: (Registry & { named: string[] })[];
  readonly #redirect: (worktree: string) => NodeJS.ProcessEnv;
  readonly #linked: LinkedProgram[];
  readonly #ownPrograms: Map<string, string>;
  #caches: string[] | undefined;
  #homeRules: Rule[] | undefined;

  constructor(options: BoundaryOptions) {
    const { env, checkouts, commonDir, listed, keyNames } = options;
    const { given, withheld } = sortVariables(env, listed, keyNames);
    this.#options = options;
    this.sandbox = "none" in options.sandbox ? null : options.sandbox;
    this.whyNoSandbox = "none" in options.sandbox ? options.sandbox.none : null;
    this.letsReviewersRun = this.sandbox !== null || options.isWaived === true;
    this.usersEnv = env;
    this.keyNames = keyNames;
    this.#given = options.mayUseDocker ? given : { ...given, DOCKER_HOST: undefined, CONTAINER_HOST: undefined };
    this.withheld = withheld;
    this.writable = options.writable.map((path) => resolve(checkouts[0], path.replace(/^~(?=\/|$)/, homeOf(env))));
    this.guarded = [...checkouts, commonDir, pawlHome(env)];
    this.closedSockets = options.mayUseDocker ? [] : dockerSockets(env).filter((path) => existsSync(path));
    this.#redirect = redirector({ ...withheld, ...this.#given }, checkouts);
    this.#linked = linkedPrograms(given);
    this.#ownPrograms = programsOfProject(
      given,
      this.#linked.filter(({ target }) => this.#isProjects(target)),
      checkouts,
    );
    this.#registries = registriesOf(env).map((registry, index) => {
      const inProject = index === 0 ? PROJECT_REGISTRY_FILES.map((name) => join(checkouts[0], name)) : [];
      const text = [...registry.files, ...inProject].map((file) => readIfPresent(file) ?? "").join("\n");
      const mentioned: string[] = text.match(/(?<=\$\{?(?:env\.)?)\w+/g) ?? [];
      const isIts = (name: string) => mentioned.includes(name) || registry.variables.test(name);
      return { ...registry, named: Object.keys(withheld).filter((name) => isIts(name) && !keyNames.includes(name)) };
    });
  }

  /** The toolchains' download and build caches. */
  get caches(): string[] {
    this.#caches ??= cachesOf(this.#options.env).filter((path) => !this.#isProjects(path));
    return this.#caches;
  }

  /** For the setup, a check, a hook, or a coder's own commands. */
  forCommand(place: Place, command: string, { installs = false, hooks }: CommandNeeds = {}): JobReach {
    const isUsed = ({ fetches, markers }: Pick<Registry, "fetches" | "markers">) =>
      fetches.test(command) || markers.some((name) => existsSync(join(place.path, name)));
    const open = this.#registries.filter((registry) => installs || isUsed(registry));
    const env = this.#environment(place, open);
    if (!this.sandbox) return { env, confinement: null };
    const registries = this.#registries.flatMap((registry) =>
      each(open.includes(registry) ? "read" : "hide", registry.files),
    );
    const netrc = isUsed(USES_NETRC) ? [netrcOf(env)] : [];
    const named = [
      ...scriptsNamedBy(command),
      ...this.guarded,
      ...this.writable,
      ...Object.values(env).flatMap((value) => value ?? []),
    ];
    const rules = [
      ...each("read", neededFromTmp(named)),
      ...this.#rulesForHome(),
      ...registries,
      ...each("read", [...netrc, ...(hooks && pathWithin(place.path, hooks) === null ? [hooks] : [])]),
      ...(hooks ? [] : this.#worktreeAsCheckout(place.path, installs ? null : command)),
    ];
    if (env.XDG_RUNTIME_DIR) env.XDG_RUNTIME_DIR = ownRuntimeFolder(env.XDG_RUNTIME_DIR, this.#tempFor(place.path));
    return { env, confinement: this.#confine(this.sandbox, place, rules, true) };
  }

  /** Whatever leads to a checkout, as an editable install or a link does, then leads to the job's own code. */
  #worktreeAsCheckout(worktree: string, command: string | null): Rule[] {
    const checkouts = this.#options.checkouts.filter((path) => this.#isProjects(path) && path !== worktree);
    const untracked = this.#options.untracked.filter(({ checkout }) => checkouts.includes(checkout));
    const needed = neededOf(untracked, worktree, command);
    // A link would be followed, and open what it leads to.
    const shown = needed.filter((path) => withoutLinks(path) === path);
    return [...each("read", shown), ...checkouts.map((path): Rule => [path, "read", worktree])];
  }

  /** For the process that `command` starts an agent in, which also gets the variables that `own` names. */
  forAgent(place: Place, own: string[], command: string[]): JobReach {
    const isOwn = nameMatcher(own);
    const env = this.#environment(
      place,
      this.#registries,
      Object.keys(this.withheld).filter((name) => isOwn(name)),
    );
    // A repository of dotfiles holds the agent's own state.
    const guarded = this.guarded.filter((path) => pathWithin(path, homeOf(env)) === null);
    if (!this.sandbox) return { env, confinement: null };
    const users = this.usersEnv;
    const settings = [...this.#registries.flatMap(({ files }) => files), users.GIT_CONFIG_GLOBAL ?? []].flat();
    const rules = [
      ...closeHome(users, this.sandbox.name === "bubblewrap"),
      ...each("write", this.caches),
      ...each("read", [...fixedAmongCaches(users), ...knownCredentials(users), ...settings]),
      ...each("write", stateOf(command, users)),
      ...each("read", guarded),
    ];
    return { env, confinement: this.#confine(this.sandbox, place, rules, false) };
  }

  #environment({ path, number }: Place, open: { named: string[] }[], more: string[] = []): NodeJS.ProcessEnv {
    const all = this.#redirect(path);
    const wanted = [...Object.keys(this.#given), ...open.flatMap(({ named }) => named), ...more];
    const env: NodeJS.ProcessEnv = {};
    // Yarn does not start if its settings name a variable that is not set.
    for (const name of this.#registries[0]?.named ?? []) if (!this.#registries[0]?.variables.test(name)) env[name] = "";
    for (const name of wanted) env[name] = all[name];
    const temp = this.#tempFor(path);
    const add = (name: string, separator: string, value: string) => {
      env[name] = [env[name], value].filter(Boolean).join(separator);
    };
    if (this.#ownPrograms.size > 0) {
      linkPrograms(this.#ownPrograms, path, join(temp, ".pawl-bin"));
      env.PATH = [join(temp, ".pawl-bin"), env.PATH].join(delimiter);
    }
    // A Gradle daemon that is already running is outside the sandbox.
    add("GRADLE_OPTS", " ", `-Dorg.gradle.daemon.registry.base=${join(temp, ".pawl-gradle")}`);
    // No job has the key.
    if (this.#options.signsEverywhere) add("GIT_CONFIG_PARAMETERS", " ", "'commit.gpgsign=false' 'tag.gpgsign=false'");
    add("MISE_TRUSTED_CONFIG_PATHS", delimiter, path);
    const forTools = withJavasHome(withOwnPython(env, path, temp));
    return { ...forTools, TMPDIR: temp, PWD: path, ...(number && { PAWL_SLOT: String(number) }) };
  }

  #rulesForHome(): Rule[] {
    if (this.#homeRules) return this.#homeRules;
    const { env, listed } = this.#options;
    const isListed = nameMatcher(listed);
    const given = Object.entries(this.#given);
    const needed = [
      ...given.flatMap(([, value = ""]) => pathsIn(value)),
      ...this.#linked.map(({ target }) => target),
      ...[...this.caches, ...this.guarded, ...this.#registries.flatMap(({ files }) => files)],
    ];
    const hidden = credentialPaths(env, this.withheld, needed);
    const wanted = given.flatMap(([name, value = ""]) => (name === "PATH" || isListed(name) ? pathsIn(value) : []));
    const shown = [...wanted, ...publicAmongCredentials(env)].filter((path) =>
      hidden.some((folder) => pathWithin(folder, path) !== null),
    );
    this.#homeRules = [
      ...each("write", this.caches),
      ...each("read", [...fixedAmongCaches(env), ...this.guarded]),
      ...each("hide", hidden),
      ...each("read", shown),
    ];
    return this.#homeRules;
  }

  /** Of two rules for one path, the later wins. */
  #confine(sandbox: Sandbox, place: Place, general: Rule[], isStrict: boolean): Confinement {
    const temp = this.#tempFor(place.path);
    const blank = join(temp, ".pawl-blank");
    if (!existsSync(blank)) writeFileSync(blank, "", { mode: 0o444 });
    const real = (rules: Rule[]) =>
      rules.flatMap(([path, ...rest]): Rule[] => (existsSync(path) ? [[realpathSync.native(path), ...rest]] : []));
    const secrets = privateFolder(this.usersEnv);
    for (const folder of [...this.writable, secrets]) tryToMake(folder);
    const writable = real(each("write", this.writable));
    const isOutranked = ([path]: Rule) => writable.some(([folder]) => pathWithin(folder, path) !== null);
    const limits = real([...general, [place.path, "write"], [temp, "write"], ...place.rules]);
    const rules = [
      ...limits.filter((rule) => !isOutranked(rule)),
      ...writable,
      ...real(each("hide", [...this.closedSockets, secrets])),
    ];
    return {
      sandbox,
      rules: new Map(rules.map(([path, access]) => [path, access])),
      standIns: new Map(rules.map(([path, , standIn]) => [path, standIn ?? path])),
      temp: isStrict ? temp : null,
      blank,
    };
  }

  #tempFor(worktree: string): string {
    const { TMPDIR: users = "" } = this.#options.env;
    const isFit = existsSync(users) && !this.#isProjects(withoutLinks(users));
    return ensureTempFolder(worktree, isFit ? users : "/tmp");
  }

  /** Where HOME lies in a checkout, as with a repository of dotfiles, what is in it is not the project's. */
  #isProjects(path: string): boolean {
    const { checkouts, env } = this.#options;
    return checkouts.some(
      (checkout) => pathWithin(checkout, path) !== null && pathWithin(checkout, homeOf(env)) === null,
    );
  }
}
