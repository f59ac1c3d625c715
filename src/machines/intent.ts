export type Delivery = "keep" | "merge" | "pr";

/** How a task is to be run. It is stored with the task, so every face carries the task on in the same way. */
export interface Intent {
  /** What becomes of the complete task. */
  delivery: Delivery;
  /** The merge was asked for of finished work, and covers no later change that a person makes. */
  asSeen?: boolean;
  /** Set if the pull request is to be followed. `once` stops after one round, or when there is only waiting to do. */
  follow?: { merge: boolean; once: boolean };
  /** The task is merged as one commit. If this is not set, pawl.toml says. */
  squash?: boolean;
  /** The one agent for every role. */
  agent?: string;
  jobs?: number;
  /** The address of the Temporal server whose workers do the jobs. */
  temporal?: string;
  /** A calling agent does the agents' jobs, over MCP. */
  pulled?: boolean;
}

/** What a command's flags say. Whatever they leave out stays as it was, unless `reset` is set. */
export type Amendment = Partial<Intent> & {
  reset?: boolean;
  /** The tip of the finished work that a merge is asked for. */
  seenTip?: string;
  /** The flags that were given as false. */
  off?: ("merge" | "pr" | "follow")[];
};

export const NO_INTENT: Intent = { delivery: "keep" };

/** A new delivery replaces all that belonged to the old one. */
export function amended(intent: Intent, { reset, off = [], seenTip, ...flags }: Amendment): Intent {
  const given = seenTip ? { ...flags, asSeen: true } : flags;
  const { asSeen: _, follow: __, ...lasting } = intent;
  const kept = given.delivery ? lasting : without(intent, off);
  const changes = Object.entries(given).filter(([, value]) => value !== undefined);
  const all = Object.entries({ ...(reset ? NO_INTENT : kept), ...Object.fromEntries(changes) });
  return { ...NO_INTENT, ...Object.fromEntries(all.filter(([, value]) => value !== false)) };
}

function without(intent: Intent, off: string[]): Intent {
  const { asSeen: _, follow, ...lasting } = intent;
  if (off.includes(intent.delivery)) return { ...lasting, delivery: "keep" };
  if (off.includes("follow") && follow) return lasting;
  return off.includes("merge") && follow ? { ...intent, follow: { ...follow, merge: false } } : intent;
}
