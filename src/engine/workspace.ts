import { existsSync, realpathSync } from "node:fs";
import { relative, resolve } from "node:path";
import { locateRepository } from "../git/locate.ts";
import { openRepository, type Repository } from "../git/repository.ts";
import { PLANS_FOLDER, taskNameOf } from "../plan/name.ts";
import type { Database } from "../store/database.ts";
import { openStore, storePath } from "../store/open.ts";
import { findTask, isInAPlan, listTasks, type Task, unknownTask } from "../store/tasks.ts";
import { type Clock, systemClock } from "../system/clock.ts";
import { PROVIDER_KEYS } from "../system/environment.ts";
import { tagged } from "../system/launch.ts";
import { createHideKeys, createRedact, hideAll, type Redact } from "../text/redact.ts";
import { type Secret, secretsInEnvironment } from "../text/secrets.ts";
import { Driver } from "./driver.ts";
import { relocateTasks } from "./relocate.ts";

/** A task, by its id, its name or the path of its plan. */
export type TaskRef = number | string;

/** A repository as one Pawl process sees it. */
export class Workspace {
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
  readonly clock: Clock = systemClock;
  /** Tags every process that this one starts. */
  readonly tag = `pawl-${process.pid}-${Math.random().toString(36).slice(2)}`;
  readonly repository: Repository;
  #redact: Redact = String;
  #hideKeys: Redact = String;
  readonly #found = new Set<string>();
  #db: Database | undefined;

  constructor(cwd: string, env: NodeJS.ProcessEnv) {
    this.cwd = cwd;
    this.env = env;
    this.repository = openRepository(locateRepository(cwd), tagged(env, `${this.tag}/git/`));
    this.hide({ secrets: secretsInEnvironment(env, PROVIDER_KEYS), keyNames: PROVIDER_KEYS, tracked: "" });
  }

  /** The store, which is created the first time that it is used. Ask `hasStore` before only looking. */
  get db(): Database {
    if (!this.#db) {
      this.#db = openStore(storePath(this.repository.commonDir));
      relocateTasks(this.#db, this.repository);
    }
    return this.#db;
  }

  get hasStore(): boolean {
    return this.#db !== undefined || existsSync(storePath(this.repository.commonDir));
  }

  /** For output and logs. */
  readonly redact: Redact = (text) => this.#redact(hideAll([...this.#found], this.hideKeys(text)));

  /** For what an agent or git is given, which stays as it was written. Only the providers' keys are taken out. */
  readonly hideKeys: Redact = (text) => this.#hideKeys(text);

  /** Says what to hide from now on. Whatever stands in `tracked`, in a plan or in a goal is no secret, unless it is a key. */
  hide({ secrets, keyNames, tracked }: { secrets: Secret[]; keyNames: readonly string[]; tracked: string }): void {
    this.#hideKeys = createHideKeys(secrets, keyNames);
    this.#redact = createRedact(
      secrets,
      (text) => tracked.includes(text) || (this.#db !== undefined && isInAPlan(this.#db, text)),
    );
  }

  /** Adds secrets that were found in a change to what `redact` hides. */
  hideFound(values: readonly string[]): void {
    for (const value of values) this.#found.add(value);
  }

  tasks(): Task[] {
    return this.hasStore ? listTasks(this.db) : [];
  }

  taskByName(name: string): Task | null {
    return this.hasStore ? findTask(this.db, name) : null;
  }

  /** The task with this name, or the one that carries out the plan at this path. */
  findTask(nameOrPlan: string): Task | null {
    if (!this.hasStore) return null;
    const file = this.planFileAt(nameOrPlan);
    const byPath = () => this.taskForFile(file) ?? findTask(this.db, taskNameOf(relative(this.repository.root, file)));
    return findTask(this.db, nameOrPlan) ?? (/[./]/.test(nameOrPlan) ? byPath() : null);
  }

  /** The file that a path means. A plan that is not in the checkout also goes by the path that it has in a worktree. */
  planFileAt(given: string): string {
    const file = resolve(this.cwd, given);
    const path = relative(this.repository.root, file);
    if (existsSync(file) || !path.startsWith(PLANS_FOLDER)) return file;
    return this.tasks().findLast(({ plan }) => plan.path === path)?.plan.file ?? file;
  }

  /** The latest task for a plan's file, whether or not the file is there now. */
  taskForFile(file: string, tag?: string): Task | undefined {
    const real = existsSync(file) ? realpathSync(file) : file;
    return this.tasks().findLast(
      ({ plan }) => plan.file === real && (tag === undefined || (plan.tag ?? "master") === tag),
    );
  }

  /** Like `findTask`, but a name that matches nothing is an error that suggests the nearest. */
  driverFor(nameOrPlan: TaskRef): Driver {
    if (typeof nameOrPlan === "number") return new Driver(this, nameOrPlan);
    const task = this.findTask(nameOrPlan);
    if (!task)
      throw unknownTask(
        nameOrPlan,
        this.tasks().map(({ name }) => name),
      );
    return new Driver(this, task.id);
  }

  close(): void {
    this.#db?.close();
    this.#db = undefined;
  }
}
