import { existsSync } from "node:fs";
import { relative, resolve } from "node:path";
import { locateRepository } from "../git/locate.ts";
import { openRepository, type Repository } from "../git/repository.ts";
import { taskNameOf } from "../plan/name.ts";
import type { Database } from "../store/database.ts";
import { openStore, storePath } from "../store/open.ts";
import { findTask, listTasks, type Task, unknownTask } from "../store/tasks.ts";
import { type Clock, systemClock } from "../system/clock.ts";
import { tagged } from "../system/launch.ts";
import { createRedact, type Redact } from "../text/redact.ts";
import { Driver } from "./driver.ts";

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
  #redact: Redact;
  #db: Database | undefined;

  constructor(cwd: string, env: NodeJS.ProcessEnv) {
    this.cwd = cwd;
    this.env = env;
    this.repository = openRepository(locateRepository(cwd), tagged(env, `${this.tag}/git/`));
    this.#redact = createRedact(Object.entries(env));
  }

  /** The store, which is created the first time that it is used. Ask `hasStore` before only looking. */
  get db(): Database {
    this.#db ??= openStore(storePath(this.repository.commonDir));
    return this.#db;
  }

  get hasStore(): boolean {
    return this.#db !== undefined || existsSync(storePath(this.repository.commonDir));
  }

  readonly redact: Redact = (text) => this.#redact(text);

  /** Hides more than the environment's own secrets from now on. */
  hide(variables: [string, string][], names: string[]): void {
    this.#redact = createRedact([...Object.entries(this.env), ...variables], names);
  }

  tasks(): Task[] {
    return this.hasStore ? listTasks(this.db) : [];
  }

  /** The task with this name, or the one that carries out the plan at this path. */
  findTask(nameOrPlan: string): Task | null {
    if (!this.hasStore) return null;
    const named = findTask(this.db, nameOrPlan);
    const path = relative(this.repository.root, resolve(this.cwd, nameOrPlan));
    return named ?? (/[./]/.test(nameOrPlan) ? findTask(this.db, taskNameOf(path)) : null);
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
