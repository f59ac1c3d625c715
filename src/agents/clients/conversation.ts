import * as z from "zod";

const stored = z.object({
  id: z.string().regex(/^\w\S*$/),
  cwd: z.string(),
  totals: z.object({
    inputTokens: z.number(),
    outputTokens: z.number(),
    cachedTokens: z.number().default(0),
    costUsd: z.number(),
  }),
});

type Totals = z.infer<typeof stored>["totals"];

/** A client's conversation. Between attempts it is kept as the step's `session`. */
export class Conversation {
  /** Null until the client has named it. */
  id: string | null = null;
  /** The worktree in which it last went on. */
  cwd: string;
  #totals: Totals = { inputTokens: 0, outputTokens: 0, cachedTokens: 0, costUsd: 0 };

  constructor(cwd: string) {
    this.cwd = cwd;
  }

  /** Null for text that `toSession` did not write. */
  static fromSession(session: string | null): Conversation | null {
    try {
      const { cwd, totals, ...fields } = stored.parse(JSON.parse(session ?? ""));
      const conversation = Object.assign(new Conversation(cwd), fields);
      conversation.#totals = totals;
      return conversation;
    } catch {
      return null;
    }
  }

  toSession(): string | undefined {
    return this.id ? JSON.stringify({ ...this, totals: this.#totals }) : undefined;
  }

  /**
   * Clients count some things from the start of the conversation, across processes. This gives what is new in such a
   * total. One that has fallen was counted afresh.
   */
  increase(what: keyof Totals, total: number): number {
    const before = this.#totals[what];
    if (total > 0) this.#totals[what] = total;
    return total < before ? total : total - before;
  }
}
