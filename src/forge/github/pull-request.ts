import * as z from "zod";
import { type Home, homeOf, type PullRequest, type Review, type Thread } from "../forge.ts";
import { type Api, type List, page, pageOf } from "./api.ts";
import * as ci from "./checks.ts";
import { COMMENT, commentOf, commentsOn, written } from "./comments.ts";

const VERDICTS: Record<string, Review["verdict"]> = {
  APPROVED: "approved",
  CHANGES_REQUESTED: "changes",
  COMMENTED: "commented",
  DISMISSED: "dismissed",
};

const review = written.extend({ state: z.string(), authorCanPushToRepository: z.boolean() });

const REVIEWS: List<z.infer<typeof review>> = {
  on: "PullRequest",
  field: "reviews",
  fields: `${COMMENT} state authorCanPushToRepository`,
  item: review,
};

const line = z.number().nullable();
const THREAD_COMMENTS = commentsOn("PullRequestReviewThread");

const thread = z.object({
  id: z.string(),
  path: z.string(),
  line,
  startLine: line,
  originalLine: line,
  originalStartLine: line,
  diffSide: z.string(),
  isOutdated: z.boolean(),
  isResolved: z.boolean(),
  opening: z.object({ nodes: z.array(z.object({ diffHunk: z.string() })) }),
  comments: page,
});

const THREADS: List<z.infer<typeof thread>> = {
  on: "PullRequest",
  field: "reviewThreads",
  fields: `id path line startLine originalLine originalStartLine diffSide isOutdated isResolved
    opening: comments(first: 1) { nodes { diffHunk } } ${pageOf(THREAD_COMMENTS)}`,
  item: thread,
};

function queryFor(number: number): string {
  return `query($owner: String!, $name: String!) {
    repository(owner: $owner, name: $name) {
      url viewerDefaultMergeMethod
      pullRequest(number: ${number}) {
        id state title body isDraft headRefOid baseRefName mergeable mergeStateStatus reviewDecision
        isInMergeQueue isMergeQueueEnabled
        commits(last: 1) { nodes { commit { ${ci.commitFields(number)} } } }
        baseRef { ${ci.RULE_FIELDS} target { ... on Commit { ${ci.commitFields()} } } }
        ${pageOf(THREADS)} ${pageOf(REVIEWS)} ${pageOf(commentsOn("PullRequest"))}
      }
    }
  }`;
}

const pullRequest = z.object({
  id: z.string(),
  state: z.enum(["OPEN", "MERGED", "CLOSED"]),
  title: z.string(),
  body: z.string(),
  isDraft: z.boolean(),
  headRefOid: z.string(),
  baseRefName: z.string(),
  mergeable: z.string(),
  mergeStateStatus: z.string(),
  reviewDecision: z.string().nullable(),
  isInMergeQueue: z.boolean(),
  isMergeQueueEnabled: z.boolean(),
  commits: z.object({ nodes: z.array(z.object({ commit: ci.commit })) }),
  baseRef: ci.rules.extend({ target: ci.commit }).nullable(),
  reviewThreads: page,
  reviews: page,
  comments: page,
});

type Answered = z.infer<typeof pullRequest>;

const method = z
  .string()
  .toLowerCase()
  .pipe(z.enum(["merge", "squash", "rebase"]));

const answer = z.object({ repository: z.object({ url: z.string(), viewerDefaultMergeMethod: method, pullRequest }) });

/** One query, unless a list is longer than a page or the token cannot read check runs. */
export async function readPullRequest(api: Api, home: Home, number: number): Promise<PullRequest> {
  const { repository, forbidden } = await api.query(queryFor(number), {}, answer);
  const { pullRequest: pull } = repository;
  const { checks, baseChecks, hasRequired } = await readChecks(api, pull, number, ci.cannotReadChecks(forbidden));
  const threads: Thread[] = [];
  for (const each of await api.all(pull.id, THREADS, pull.reviewThreads))
    threads.push({ ...placeOf(each), comments: await api.all(each.id, THREAD_COMMENTS, each.comments) });
  const reviews = await api.all(pull.id, REVIEWS, pull.reviews);
  const states = { OPEN: pull.isInMergeQueue ? "queued" : "open", MERGED: "merged", CLOSED: "closed" } as const;
  return {
    id: pull.id,
    home: homeOf(repository.url) ?? home,
    state: states[pull.state],
    title: pull.title,
    body: pull.body,
    head: pull.headRefOid,
    base: pull.baseRefName,
    baseTip: pull.baseRef?.target.oid ?? null,
    held: heldBy(pull, hasRequired),
    hasQueue: pull.isMergeQueueEnabled,
    usualMethod: repository.viewerDefaultMergeMethod,
    checks,
    baseChecks,
    checksFolder: ".github",
    hasDraftReview: reviews.some(({ state }) => state === "PENDING"),
    threads,
    reviews: reviews.flatMap((each) => {
      const verdict = VERDICTS[each.state];
      return verdict ? { ...commentOf(each), verdict, mayPush: each.authorCanPushToRepository } : [];
    }),
    comments: await api.all(pull.id, commentsOn("PullRequest"), pull.comments),
  };
}

async function readChecks(api: Api, pull: Answered, number: number, byRest: boolean) {
  const { headRefOid, baseRef } = pull;
  const head = pull.commits.nodes.find(({ commit }) => commit.oid === headRefOid)?.commit;
  const required = ci.requiredBy(baseRef);
  // By REST, a name that is absent may be that of another app's check run, which has passed.
  const expected = pull.mergeStateStatus === "BLOCKED" && !byRest ? required : [];
  const onHead = await (byRest ? ci.reportedByRest(api, headRefOid) : ci.reportedOn(api, head, number));
  const own = ci.checksFrom(onHead, required, expected);
  if (!baseRef || !own.checks.some(({ state }) => state === "failed")) return { ...own, baseChecks: [] };
  const onBase = await (byRest ? ci.reportedByRest(api, baseRef.target.oid) : ci.reportedOn(api, baseRef.target));
  return { ...own, baseChecks: ci.checksFrom(onBase).checks };
}

function placeOf({ id, path, isResolved, opening, ...at }: z.infer<typeof thread>): Omit<Thread, "comments"> {
  const isOutdated = at.isOutdated || at.line === null;
  const [first, last] = isOutdated ? [at.originalStartLine, at.originalLine] : [at.startLine, at.line];
  const onRight = isOutdated ? "outdated" : "head";
  return {
    id,
    path,
    isResolved,
    lines: last === null ? null : { first: first ?? last, last },
    version: at.diffSide === "LEFT" ? "base" : onRight,
    hunk: opening.nodes[0]?.diffHunk ?? "",
  };
}

const HELD: Record<string, PullRequest["held"]> = { BEHIND: "behind", UNKNOWN: "unknown" };

function heldBy({ mergeStateStatus: status, ...pull }: Answered, hasRequired: boolean): PullRequest["held"] {
  if (pull.mergeable === "CONFLICTING" || status === "DIRTY") return "conflict";
  if (pull.isDraft) return "draft";
  if (pull.reviewDecision === "REVIEW_REQUIRED" || pull.reviewDecision === "CHANGES_REQUESTED") return "review";
  // UNSTABLE says that a check which is not required has not passed.
  if (status === "CLEAN" || status === "HAS_HOOKS" || (status === "UNSTABLE" && hasRequired)) return null;
  return HELD[status] ?? "rules";
}
