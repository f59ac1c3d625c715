/** A reply that is due once the step for its comments is pushed. */
export interface OwedReply {
  /** It is hidden in the reply, so that one which was posted just before a crash is found, and not posted again. */
  key: string;
  /** Null for what was said under the pull request itself. */
  thread: string | null;
  url: string;
  /** The comments that it settles, and the bots' turns. */
  settles: string[];
}

/** What is stored of a pull request that is followed. */
export interface Following {
  state: "open" | "queued" | "merged" | "closed";
  checks: "none" | "pending" | "passed" | "failed";
  waitingFor: string;
  /** The latest comments of people who are not obeyed. */
  ignored: { author: string; url: string; text: string }[];
  /** The tips of its branch and of its base on the forge, as they were last known. */
  pushed: string | null;
  base: string | null;
  owed: OwedReply[];
  /** The comments that have had their reply, and the keys of those replies. */
  settled: string[];
  /** The last commit for whose failed checks a step was added, and the last that was in the merge queue. */
  repaired: string | null;
  queued: string | null;
  /** The required checks that have reported on any head, with whether each last failed, and when this head was first seen. */
  reported?: { head: string; since: number; checks: Record<string, boolean> };
  /** The steps that it was merged without. */
  missed?: string[];
  /** Checks that failed on the base too. */
  redOnBase: string[];
  /** Steps added since a person last renewed the limit, and whether this run has added one. */
  rounds: number;
  hadRound: boolean;
  /** Since when there has been only waiting, and since when the forge has not answered. */
  idleSince: number | null;
  downSince: number | null;
}

export const NEW_FOLLOWING: Following = {
  state: "open",
  checks: "none",
  waitingFor: "",
  ignored: [],
  pushed: null,
  base: null,
  owed: [],
  settled: [],
  repaired: null,
  queued: null,
  redOnBase: [],
  rounds: 0,
  hadRound: false,
  idleSince: null,
  downSince: null,
};
