import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { loadConfig } from "../../config/config.ts";
import { TARGET_LOCK } from "../../engine/branch.ts";
import { Workspace } from "../../engine/workspace.ts";
import { type Issue, PawlError, usageError } from "../../errors.ts";
import { isAt, tipOf } from "../../git/branches.ts";
import { findRepository } from "../../git/locate.ts";
import { fileAt } from "../../git/objects.ts";
import { chooseTarget } from "../../git/repository.ts";
import { decode } from "../../plan/encoding.ts";
import { type Board, boardOf } from "../../roadmap/board.ts";
import { readDependencies } from "../../roadmap/dependencies.ts";
import { type Item, readItems } from "../../roadmap/items.ts";
import { ARCHIVE_FOLDER, archivedSlug, DEPENDENCIES_FILE, ROADMAP_FILE } from "../../roadmap/layout.ts";
import { withLock } from "../../store/lock.ts";
import { owedMarks, roadmapMove } from "../../store/roadmap.ts";
import { pawlHome } from "../../system/environment.ts";
import { findProgram, readIfPresent } from "../../system/files.ts";
import { digest } from "../../text/digest.ts";
import { reconcile } from "../reconcile.ts";
import { isForItem, itemUnderWay, stateOf } from "./item-task.ts";

/** The branch that changes to the roadmap are committed to. */
export interface Target {
  workspace: Workspace;
  branch: string;
}

/** Whether the user's checkout is on the target now. If not, the roadmap is read from the branch. */
export async function isCheckedOut({ workspace, branch }: Target): Promise<boolean> {
  const { git } = workspace.repository;
  return isAt(git, await tipOf(git, branch));
}

/** The repository around a folder. The roadmap alone can do without one. */
export function workspaceIfAny(cwd: string, env: NodeJS.ProcessEnv): Workspace | null {
  return findRepository(cwd) && findProgram("git", env) ? new Workspace(cwd, env) : null;
}

export async function openRoadmap(workspace: Workspace | null, cwd: string, env: NodeJS.ProcessEnv): Promise<Roadmap> {
  return workspace ? Roadmap.open(workspace) : Roadmap.withoutGit(cwd, env);
}

/** A project's roadmap, for the length of one command or call. */
export class Roadmap {
  readonly #warnings = new Map<string, Issue>();
  onWarning: (warning: Issue) => void = () => {};
  /** What interrupts the work that holds the lock. */
  signal: AbortSignal | undefined;

  private constructor(
    readonly root: string,
    /** Its store says what the marks do not, and its lock puts changes in one queue with the merges. */
    readonly workspace: Workspace | null,
    /** Or else why nothing can be committed. */
    readonly target: Target | PawlError,
    private readonly lockBeside: () => { path: string },
  ) {}

  static async open(
    workspace: Workspace,
    branch = itemUnderWay(workspace)?.target ?? loadConfig(workspace.repository.root).target,
  ): Promise<Roadmap> {
    const { git, root } = workspace.repository;
    for (const { id } of workspace.tasks().filter(isForItem)) await reconcile(workspace, workspace.driverFor(id));
    const target = await chooseTarget(git, branch).then(
      ({ target }) => ({ workspace, branch: target }),
      (error: unknown) => (error instanceof PawlError ? error : Promise.reject(error)),
    );
    return new Roadmap(root, workspace, target, () => workspace.db);
  }

  static withoutGit(cwd: string, env: NodeJS.ProcessEnv): Roadmap {
    let root = realpathSync(cwd);
    while (!existsSync(join(root, ROADMAP_FILE)) && dirname(root) !== root) root = dirname(root);
    if (!existsSync(join(root, ROADMAP_FILE))) root = realpathSync(cwd);
    const why = findRepository(cwd)
      ? new PawlError("NO_GIT", "There is no git on PATH. Install it.")
      : usageError(`${root} is not in a git repository. Make one with \`git init\`.`, "NO_REPOSITORY");
    return new Roadmap(root, null, why, () => ({ path: join(pawlHome(env), "roadmaps", digest(root), "roadmap") }));
  }

  /** For whatever builds an item, and so needs git. */
  requireTarget(): Target {
    if (this.target instanceof PawlError) throw this.target;
    return this.target;
  }

  get warnings(): Issue[] {
    return [...this.#warnings.values()];
  }

  warn(code: string, message: string): void {
    this.warnOf([{ code, severity: "warning", message }]);
  }

  /** Each is said once. */
  warnOf(issues: Issue[]): void {
    for (const issue of issues) {
      const key = `${issue.file}:${issue.line} ${issue.message}`;
      if (this.#warnings.has(key)) continue;
      this.#warnings.set(key, issue);
      this.onWarning(issue);
    }
  }

  /** Whatever reads in order to write does both in here. */
  exclusively<T>(work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    const holding = () => {
      this.signal = signal;
      return work();
    };
    return withLock(this.lockBeside(), TARGET_LOCK, holding, signal);
  }

  /** A file's text, or null. */
  async text(path: string): Promise<string | null> {
    const { target, workspace } = this;
    // While git writes a change into the checkout, the file there may be missing or cut short.
    const isMoving = () => {
      const move = workspace?.hasStore && roadmapMove(workspace.db);
      return move && (move.path ?? path) === path;
    };
    const wasMoving = isMoving();
    let bytes = readIfPresent(join(this.root, path));
    if (!(target instanceof PawlError) && (wasMoving || isMoving() || !(await isCheckedOut(target))))
      bytes = (await fileAt(target.workspace.repository.git, `refs/heads/${target.branch}`, path)) ?? bytes;
    return bytes && decode(bytes).text;
  }

  /** The items in the states that they are in, and those of them whose marks say otherwise. */
  async items(): Promise<{ exists: boolean; items: Item[]; lagging: Item[]; issues: Issue[] }> {
    const text = await this.text(ROADMAP_FILE);
    const { items: marked, issues } = readItems(text ?? "");
    const owed = this.workspace?.hasStore ? owedMarks(this.workspace.db) : new Map();
    const items = await Promise.all(
      marked.map(async (item) => ({ ...item, state: await stateOf(this, item, owed.get(item.slug)) })),
    );
    const lagging = items.filter(({ state }, index) => state !== marked[index]?.state);
    return { exists: text !== null, items, lagging, issues };
  }

  async read(): Promise<Board> {
    const merged = (this.workspace?.tasks() ?? []).filter(({ record }) => record.merged);
    const finished = new Map([...merged.map(({ name }) => [name, null] as const), ...(await this.#archived())]);
    const [listed, text] = await Promise.all([this.items(), this.text(DEPENDENCIES_FILE)]);
    const message = "The file is empty, so it holds up no item. Restore it, or delete it.";
    if (text?.trim() === "")
      listed.issues.push({ code: "INVALID_DEPENDENCIES", severity: "warning", message, file: DEPENDENCIES_FILE });
    return boardOf({ ...listed, finished }, readDependencies(text ?? ""));
  }

  async #archived(): Promise<[string, string][]> {
    const { target } = this;
    const folder = join(this.root, ARCHIVE_FOLDER);
    const entries = statSync(folder, { throwIfNoEntry: false })?.isDirectory()
      ? readdirSync(folder, { withFileTypes: true })
      : [];
    const names = entries.flatMap((entry) => (entry.isDirectory() ? entry.name : []));
    if (!(target instanceof PawlError || (await isCheckedOut(target)))) {
      const listed = await target.workspace.repository.git.ask([
        "ls-tree",
        "-d",
        "--name-only",
        `refs/heads/${target.branch}:${ARCHIVE_FOLDER}`,
      ]);
      names.push(...(listed?.split("\n") ?? []));
    }
    return names.flatMap((name): [string, string][] => {
      const slug = archivedSlug(name);
      return slug ? [[slug, `${ARCHIVE_FOLDER}/${name}`]] : [];
    });
  }
}
