import { PawlError } from "../errors.ts";

/** All that Pawl asks of the place where a team reviews and merges. Issues and pull requests are named by their URLs. */
export interface Forge {
  /** The repository that pull requests go to. Null if the forge cannot tell from the git remotes. */
  home(): Promise<Home | null>;
  issue(url: string): Promise<ForgeIssue>;
  /** The open issues with a label, oldest first. */
  labelled(home: Home, label: string): Promise<string[]>;
  /** An image that was attached to an issue. Null if it is kept anywhere else, or is gone. */
  attachment(issueUrl: string, url: string): Promise<Buffer | null>;
  /** Null if the user is not allowed to know. */
  mayWrite(home: Home, login: string): Promise<boolean | null>;
  /** The pull request from this branch that was merged with this commit in it, if there is one. */
  mergedWith(home: Home, branch: string, commit: string): Promise<string | null>;
  /** Opening a second one for the same head gives the first, while that is open. */
  open(draft: Draft): Promise<{ url: string; isNew: boolean }>;
  pullRequest(url: string): Promise<PullRequest>;
  setBody(pull: PullRequest, body: string): Promise<void>;
  /** In a thread, or with null under the pull request itself. */
  reply(pull: PullRequest, thread: string | null, body: string): Promise<void>;
  /** What a failed check printed, as far as that can be had. */
  logOf(pull: PullRequest, check: Check): Promise<string>;
  /** Merges, or joins the queue, unless the head is no longer `pull.head`. */
  merge(pull: PullRequest, method?: MergeMethod): Promise<void>;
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

export interface Comment {
  id: string;
  url: string;
  /** Empty for an account that was deleted. */
  author: string;
  isBot: boolean;
  /** The user wrote it, or Pawl did in their name. */
  isViewers: boolean;
  body: string;
}

export interface ForgeIssue extends Comment {
  home: Home;
  number: number;
  title: string;
  isOpen: boolean;
  comments: Comment[];
}

export interface Review extends Comment {
  verdict: "approved" | "changes" | "commented" | "dismissed";
  /** The forge's own word that its author may push. */
  mayPush: boolean;
}

export interface Thread {
  id: string;
  path: string;
  line: number | null;
  isResolved: boolean;
  comments: Comment[];
}

export interface Check {
  name: string;
  /** `stopped` is one that was cancelled or waits for a person, which says nothing of the code. */
  state: "passed" | "failed" | "pending" | "stopped" | "skipped";
  summary: string;
  /** The job whose log can be read. */
  job: number | null;
}

export type MergeMethod = "merge" | "squash" | "rebase";

export interface PullRequest {
  id: string;
  home: Home;
  state: "open" | "queued" | "merged" | "closed";
  body: string;
  head: string;
  base: string;
  /** What keeps the forge from merging it now. `rules` is any other of the branch's rules. */
  held: "draft" | "conflict" | "behind" | "review" | "rules" | "unknown" | null;
  hasQueue: boolean;
  usualMethod: MergeMethod;
  /** On `head`, and on the tip of the base. */
  checks: Check[];
  baseChecks: Check[];
  threads: Thread[];
  reviews: Review[];
  comments: Comment[];
}

const PASSING =
  /rate limit|RATE_LIMITED|too quickly|HTTP (?:429|5\d\d)|error: (?:429|5\d\d)|went wrong while|was modified|error connecting|dial (?:tcp|unix)|no such host|could not resolve host|failed to connect|connection (?:refused|reset|closed)|network is unreachable|timed out|(?:i\/o|handshake) timeout|\bEOF\b|hung up/i;

/** The forge, or its git server, did not do as it was asked. */
export class ForgeError extends PawlError {
  /** A rate limit, a lost network or a race, for which trying later is the fix. */
  readonly isPassing: boolean;

  constructor(message: string) {
    super("FORGE", message);
    this.isPassing = PASSING.test(message);
  }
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
