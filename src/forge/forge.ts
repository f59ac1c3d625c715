import { PawlError } from "../errors.ts";

/**
 * All that Pawl asks of the place where a team reviews and merges. Issues and pull requests are named by their
 * addresses, which only the forge reads or builds.
 */
export interface Forge {
  /** What messages call it. */
  readonly name: string;
  /** Where a repository may keep the template for a pull request's body, without the extension, in lower case. */
  readonly templates: string[];
  /** The repository that pull requests go to, given those of the git remotes. Null if the forge cannot tell. */
  home(remotes: Home[]): Promise<Home | null>;
  /** Where a repository is now. One that has moved still answers under its old name. */
  locate(home: Home): Promise<Home>;
  /** Tries what following needs, for `doctor`, and says what it found. Null if there is no repository to try. */
  examine(remotes: Home[]): Promise<string | null>;
  /** The present address of an issue, from its number in `home` or from an address. Null for anything else. */
  issueUrl(home: Home, given: string): Promise<string | null>;
  /** `home` is where it is to be worked on, which may not be its own repository. */
  issue(home: Home, url: string): Promise<ForgeIssue>;
  /** The open issues with a label, oldest first. */
  labelled(home: Home, label: string): Promise<string[]>;
  /** An image that was attached to an issue. Null if it is kept anywhere else, or is gone. */
  attachment(issueUrl: string, url: string): Promise<Buffer | null>;
  /** Null if the user is not allowed to know. */
  mayWrite(home: Home, login: string): Promise<boolean | null>;
  /** `open` if any pull request from this branch is, or else the state of the latest. Null if there is none. */
  stateOfBranch(branch: string): Promise<PullRequest["state"] | null>;
  /** The pull request from this branch that was merged with this commit in it, if there is one. */
  mergedWith(home: Home, branch: string, commit: string): Promise<string | null>;
  /** Opening a second one for the same head gives the first, while that is open. */
  open(draft: Draft): Promise<{ url: string; isNew: boolean }>;
  isPullRequest(url: string): boolean;
  pullRequest(url: string): Promise<PullRequest>;
  edit(pull: PullRequest, text: { body: string; title?: string }): Promise<void>;
  /** In a thread, or with null under the pull request itself. */
  reply(pull: PullRequest, thread: string | null, body: string): Promise<void>;
  /** The end of what a failed check printed, as far as that can be had. */
  logOf(pull: PullRequest, check: Check): Promise<string>;
  /** Merges, or joins the queue, unless the head is no longer `pull.head`. `body` is that of the merge's commit. */
  merge(pull: PullRequest, method?: MergeMethod, body?: string): Promise<void>;
}

export interface Home {
  host: string;
  owner: string;
  name: string;
}

export interface Draft {
  home: Home | null;
  base: string;
  branch: string;
  /** Who owns the fork that holds the branch, if one does. */
  fork: string | null;
  title: string;
  body: string;
}

export interface Person {
  /** Empty for an account that was deleted. */
  author: string;
  isBot: boolean;
  /** It is the user, or Pawl in their name. */
  isViewers: boolean;
}

export interface Comment extends Person {
  id: string;
  url: string;
  body: string;
  /** When it was written, or last edited. */
  at: number;
}

export interface ForgeIssue extends Comment {
  /** How a pull request in the home repository names it, such as `#12`, and a task's name for it. */
  reference: string;
  taskName: string;
  title: string;
  isOpen: boolean;
  comments: Comment[];
  /** Each time that it was given a label, oldest first. */
  labellings: (Person & { label: string; at: number })[];
  /** Each edit to its text or its title. */
  edits: (Person & { at: number })[];
}

export interface Review extends Comment {
  verdict: "approved" | "changes" | "commented" | "dismissed";
  /** The forge's own word that its author may push. */
  mayPush: boolean;
}

export interface Thread {
  id: string;
  path: string;
  /** Null for a thread on the whole file. */
  lines: { first: number; last: number } | null;
  /** The file that `lines` count in: the head's, that of the commit which was reviewed, or the base's. */
  version: "head" | "outdated" | "base";
  /** The diff as the reviewer saw it, down to the last of those lines. */
  hunk: string;
  isResolved: boolean;
  comments: Comment[];
}

export interface Check {
  name: string;
  /**
   * `stopped` is one that was cancelled or waits for a person, which says nothing of the code. `invalid` could not
   * start, since its own settings are wrong. `neutral` ran and gave no verdict, while `skipped` never ran.
   */
  state: "passed" | "failed" | "pending" | "stopped" | "invalid" | "neutral" | "skipped";
  /** Whether a merge waits for it. */
  isRequired: boolean;
  /** It ran on an earlier head, and has not appeared on this one. */
  isAwaited?: boolean;
  summary: string;
  /** The job whose log can be read. */
  job: number | null;
}

export type MergeMethod = "merge" | "squash" | "rebase";

export interface PullRequest {
  id: string;
  home: Home;
  state: "open" | "queued" | "merged" | "closed";
  title: string;
  body: string;
  head: string;
  base: string;
  /** Null once that branch is deleted. */
  baseTip: string | null;
  /** What keeps the forge from merging it now. `rules` is any other of the branch's rules. */
  held: "draft" | "conflict" | "behind" | "review" | "rules" | "unknown" | null;
  hasQueue: boolean;
  usualMethod: MergeMethod;
  /** On `head`, and on the tip of the base. */
  checks: Check[];
  baseChecks: Check[];
  /** The folder that holds the checks' settings. */
  checksFolder: string;
  /** The user has begun a review and not sent it. A reply in a thread would become a part of that, unseen. */
  hasDraftReview: boolean;
  threads: Thread[];
  reviews: Review[];
  comments: Comment[];
}

/**
 * `down` and `limited` pass with time. `raced` lost to someone else's write. `forbidden` is a token that lacks a right,
 * and `uninstalled` a forge whose program is not there.
 */
export type Fault = "down" | "limited" | "raced" | "missing" | "forbidden" | "uninstalled" | "refused";

/** The forge, or its git server, did not do as it was asked. Whoever throws it knows the cause, and gives its kind. */
export class ForgeError extends PawlError {
  readonly kind: Fault;
  /** How long the forge asks to be left alone, if it says. */
  readonly retryAfterMs: number | undefined;
  /** What was printed, where that is more than the message can hold. */
  readonly output: string;

  constructor(kind: Fault, message: string, more: { retryAfterMs?: number; output?: string } = {}) {
    super("FORGE", message);
    this.kind = kind;
    this.retryAfterMs = more.retryAfterMs;
    this.output = more.output ?? "";
  }

  /** Whether trying later is the fix. */
  get isPassing(): boolean {
    return this.kind === "down" || this.kind === "limited";
  }
}

export function isFault(error: unknown, kind: Fault): error is ForgeError {
  return error instanceof ForgeError && error.kind === kind;
}

/** For what Pawl can do without. A failure that will pass is still thrown, so that it is waited out. */
export function unlessRefused<Value>(asked: Promise<Value>): Promise<Value | null> {
  return asked.catch((error: unknown) =>
    error instanceof ForgeError && !error.isPassing ? null : Promise.reject(error),
  );
}

/** Reads a repository from its address, from a git remote's, or from that of anything in it. Null for a local path. */
export function homeOf(address: string): Home | null {
  const pattern =
    /^(?:(?:https?|ssh|git):\/\/(?:[^@/]*@)?([^/:]+)(?::\d+)?\/|(?:[^@/]+@)?([^/:]+):)([\w.-]+)\/([\w.-]+)/;
  const [, host, sshHost, owner, name] = pattern.exec(address) ?? [];
  return owner && name ? { host: host ?? sshHost ?? "", owner, name: name.replace(/\.git$/, "") } : null;
}

export function isSameHome(one: Home | null, other: Home | null): boolean {
  const [a, b] = [one, other].map((home) => home && `${home.owner}/${home.name}`.toLowerCase());
  return a !== null && a === b;
}
