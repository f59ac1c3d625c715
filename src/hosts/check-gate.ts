import { withAnyLock, withLock } from "../store/lock.ts";
import { storePath } from "../store/open.ts";
import { Gate } from "../system/gate.ts";

/** The `check_jobs` limit. Where there is one, it holds across all the runs in a repository. */
export class CheckGate {
  readonly #inProcess: Gate;
  readonly #store: { path: string };
  readonly #locks: string[];

  constructor(commonDir: string, limit: number | undefined) {
    this.#inProcess = new Gate(limit);
    this.#store = { path: storePath(commonDir) };
    this.#locks = Array.from({ length: limit ?? 0 }, (_, index) => `check-${index}`);
  }

  enter<T>(alone: boolean, work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    const withAll = ([name, ...more]: string[]): Promise<T> =>
      name ? withLock(this.#store, name, () => withAll(more), signal) : work();
    if (alone) return this.#inProcess.alone(() => withAll(this.#locks));
    return this.#inProcess.together(
      this.#locks.length > 0 ? () => withAnyLock(this.#store, this.#locks, work, signal) : work,
    );
  }
}
