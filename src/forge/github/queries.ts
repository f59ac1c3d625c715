import * as z from "zod";
import type { Check, Comment, PullRequest, Review } from "../forge.ts";

// What is asked of GitHub's GraphQL API, each part beside the shape that its answer is read with.

/** A list that comes a page at a time. `on` is the type that holds it. */
export interface List<Item> {
  on: string;
  field: string;
  fields: string;
  item: z.ZodType<Item>;
  filter?: string;
}

export function pageOf({ field, fields, filter = "" }: List<unknown>, after = ""): string {
  return `${field}(first: 100 ${filter} ${after}) { pageInfo { hasNextPage endCursor } nodes { ${fields} } }`;
}

export const page = z.object({
  pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullish() }),
  nodes: z.array(z.unknown()).nullable(),
});

const COMMENT = "id url body viewerDidAuthor author { __typename login }";

const written = z.object({
  id: z.string(),
  url: z.string(),
  body: z.string(),
  viewerDidAuthor: z.boolean(),
  author: z.object({ __typename: z.string(), login: z.string() }).nullable(),
});

export function commentOf({ id, url, body, viewerDidAuthor, author }: z.infer<typeof written>): Comment {
  const isBot = author?.__typename === "Bot";
  return { id, url, body, author: author?.login ?? "", isBot, isViewers: viewerDidAuthor };
}

/** Null for a comment that is hidden, or is a part of a review that has not been sent. */
const shown = written
  .extend({ isMinimized: z.boolean(), state: z.string().optional() })
  .transform((each) => (each.isMinimized || each.state === "PENDING" ? null : commentOf(each)));

export function commentsOn(on: string): List<Comment | null> {
  const state = on === "PullRequestReviewThread" ? "state" : "";
  return { on, field: "comments", fields: `${COMMENT} isMinimized ${state}`, item: shown };
}

const VERDICTS: Record<string, Review["verdict"]> = {
  APPROVED: "approved",
  CHANGES_REQUESTED: "changes",
  COMMENTED: "commented",
  DISMISSED: "dismissed",
};

export const REVIEWS: List<Review | null> = {
  on: "PullRequest",
  field: "reviews",
  fields: `${COMMENT} state authorCanPushToRepository`,
  item: written.extend({ state: z.string(), authorCanPushToRepository: z.boolean() }).transform((each) => {
    const verdict = VERDICTS[each.state];
    return verdict ? { ...commentOf(each), verdict, mayPush: each.authorCanPushToRepository } : null;
  }),
};

export const THREADS = {
  on: "PullRequest",
  field: "reviewThreads",
  fields: `id path line isResolved ${pageOf(commentsOn("PullRequestReviewThread"))}`,
  item: z.object({
    id: z.string(),
    path: z.string(),
    line: z.number().nullable(),
    isResolved: z.boolean(),
    comments: page,
  }),
};

const CHECK_STATES: Record<string, Check["state"]> = {
  SUCCESS: "passed",
  NEUTRAL: "skipped",
  SKIPPED: "skipped",
  FAILURE: "failed",
  ERROR: "failed",
  TIMED_OUT: "failed",
  STARTUP_FAILURE: "failed",
  CANCELLED: "stopped",
  STALE: "stopped",
  ACTION_REQUIRED: "stopped",
};

const prose = z.string().nullable();
const workflowRun = z.object({ event: z.string(), workflow: z.object({ name: z.string() }) }).nullable();

/** A check that was run again has the same `series`, and a higher `serial`. */
export type CheckRun = Check & { series: string; serial: number };

const checkRun = z
  .object({
    name: z.string(),
    databaseId: z.number().nullable(),
    conclusion: prose,
    title: prose,
    summary: prose,
    checkSuite: z.object({ workflowRun }),
  })
  .transform(({ databaseId, checkSuite: { workflowRun: run }, ...each }): CheckRun => {
    const name = run ? `${run.workflow.name} / ${each.name}` : each.name;
    return {
      name,
      state: CHECK_STATES[each.conclusion ?? ""] ?? "pending",
      summary: [each.title, each.summary].filter(Boolean).join("\n"),
      job: run && databaseId,
      series: `${name} ${run?.event}`,
      serial: databaseId ?? 0,
    };
  });

const status = z.object({ context: z.string(), state: z.string(), description: prose }).transform(
  ({ context: name, state, description }): CheckRun => ({
    name,
    state: CHECK_STATES[state] ?? "pending",
    summary: description ?? "",
    job: null,
    series: name,
    serial: 0,
  }),
);

export const CHECKS: List<CheckRun> = {
  on: "StatusCheckRollup",
  field: "contexts",
  fields: `... on CheckRun { name databaseId conclusion title summary checkSuite { workflowRun { event workflow { name } } } }
    ... on StatusContext { context state description }`,
  item: z.union([checkRun, status]),
};

const ROLLUP = `statusCheckRollup { id ${pageOf(CHECKS)} }`;
export const rollup = z.object({ id: z.string(), contexts: page }).nullish();

export const PULL_REQUEST = `query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    viewerDefaultMergeMethod
    pullRequest(number: $number) {
      id state body isDraft headRefOid baseRefName mergeable mergeStateStatus reviewDecision
      isInMergeQueue isMergeQueueEnabled
      commits(last: 1) { nodes { commit {
        oid ${ROLLUP} checkSuites(last: 100) { nodes { status workflowRun { event workflow { name } } } }
      } } }
      baseRef { target { ... on Commit { ${ROLLUP} } } }
      ${pageOf(THREADS)} ${pageOf(REVIEWS)} ${pageOf(commentsOn("PullRequest"))}
    }
  }
}`;

const suites = z.object({ nodes: z.array(z.object({ status: z.string(), workflowRun })) }).nullable();

const pullRequest = z.object({
  id: z.string(),
  state: z.enum(["OPEN", "MERGED", "CLOSED"]),
  body: z.string(),
  isDraft: z.boolean(),
  headRefOid: z.string(),
  baseRefName: z.string(),
  mergeable: z.string(),
  mergeStateStatus: z.string(),
  reviewDecision: prose,
  isInMergeQueue: z.boolean(),
  isMergeQueueEnabled: z.boolean(),
  commits: z.object({
    nodes: z.array(z.object({ commit: z.object({ oid: z.string(), statusCheckRollup: rollup, checkSuites: suites }) })),
  }),
  baseRef: z.object({ target: z.object({ statusCheckRollup: rollup }).nullable() }).nullable(),
  reviewThreads: page,
  reviews: page,
  comments: page,
});

const method = z
  .string()
  .toLowerCase()
  .pipe(z.enum(["merge", "squash", "rebase"]));

export const pullRequestAnswer = z.object({ repository: z.object({ viewerDefaultMergeMethod: method, pullRequest }) });

export function heldBy(pull: z.infer<typeof pullRequest>): PullRequest["held"] {
  const { mergeStateStatus: status, reviewDecision } = pull;
  if (pull.mergeable === "CONFLICTING" || status === "DIRTY") return "conflict";
  if (pull.isDraft) return "draft";
  if (reviewDecision === "REVIEW_REQUIRED" || reviewDecision === "CHANGES_REQUESTED") return "review";
  if (status === "CLEAN" || status === "HAS_HOOKS") return null;
  return status === "BEHIND" ? "behind" : status === "UNKNOWN" ? "unknown" : "rules";
}

export const MERGED_FROM = `query($owner: String!, $name: String!, $branch: String!) {
  repository(owner: $owner, name: $name) {
    pullRequests(headRefName: $branch, states: [MERGED], last: 10) {
      nodes { url commits(last: 100) { nodes { commit { oid } } } }
    }
  }
}`;

const commits = z.object({ nodes: z.array(z.object({ commit: z.object({ oid: z.string() }) })) });

export const mergedAnswer = z.object({
  repository: z.object({ pullRequests: z.object({ nodes: z.array(z.object({ url: z.string(), commits })) }) }),
});

export const ISSUE = `query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    issue(number: $number) { ${COMMENT} number title state ${pageOf(commentsOn("Issue"))} }
  }
}`;

export const issueAnswer = z.object({
  repository: z.object({
    issue: written.extend({ number: z.number(), title: z.string(), state: z.string(), comments: page }),
  }),
});

export function issuesWith(label: string): List<string> {
  return {
    on: "Repository",
    field: "issues",
    filter: `labels: [${JSON.stringify(label)}] states: [OPEN] orderBy: {field: CREATED_AT, direction: ASC}`,
    fields: "url",
    item: z.object({ url: z.string() }).transform(({ url }) => url),
  };
}
