/** The `jobs` limit. Several runners in one process may share it. */
export class JobLimit {
  readonly limit: number;
  readonly #held = new Map<number, number>();
  readonly #listeners = new Set<() => void>();

  constructor(limit: number) {
    this.limit = limit;
  }

  /** How many a task may use, given what the others hold. */
  roomFor(taskId: number): number {
    return [...this.#held].reduce((room, [holder, count]) => (holder === taskId ? room : room - count), this.limit);
  }

  hold(taskId: number, count: number): void {
    const freed = count < (this.#held.get(taskId) ?? 0);
    this.#held.set(taskId, count);
    if (freed) for (const listener of this.#listeners) listener();
  }

  /** Gives a function that ends the subscription. */
  onFreed(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }
}
