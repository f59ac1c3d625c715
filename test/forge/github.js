import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { join } from "node:path";

const { buildClientSchema, graphql } = createRequire(import.meta.url)("graphql");
const published = new URL("node_modules/@octokit/graphql-schema/schema.json", import.meta.url);
const schema = buildClientSchema(JSON.parse(readFileSync(published, "utf8")));

export const HOST = "github.localhost";
export const SITE = `http://${HOST}/acme/app`;
/** Whom gh is logged in as. */
const VIEWER = "me";

/** A list that is read as GitHub's are: in pages of at most 100, whose size must be asked for. */
const paged =
  (items) =>
  ({ first, last, after, ...filter }) => {
    if (!((first ?? last) <= 100)) throw new Error("You must provide a `first` or `last` value of 100 at most.");
    const all = typeof items === "function" ? items(filter) : items;
    const from = last ? Math.max(0, all.length - last) : Number(after ?? 0);
    const to = from + (first ?? last);
    return { nodes: all.slice(from, to), pageInfo: { hasNextPage: to < all.length, endCursor: String(to) } };
  };

/**
 * Stands in for GitHub, on a Unix socket. Queries are checked against GitHub's published schema, and branches live in
 * real bare repositories under `folder`. Its methods are what the team and its CI do there.
 */
export class GitHub {
  access = { [VIEWER]: "write", ada: "admin", rita: "read" };
  issues = [];
  pulls = [];
  /** Every write that came through the API, by its mutation's name. */
  writes = [];
  /** What is served at other paths, such as logs and images. */
  files = new Map();
  hasQueue = false;
  /** Set these to refuse every request with `{status, message}`, or to get between a write and its answer. */
  refusal = null;
  aroundWrite = (write) => write();
  #checks = new Map();
  #nodes = new Map();
  #ids = 0;

  constructor(folder, env) {
    Object.assign(this, { folder, env });
    this.server = createServer((request, response) => this.#serve(request, response));
    this.repository = this.#node("Repository", {
      name: "app",
      owner: { __typename: "User", id: "acme", login: "acme" },
      url: SITE,
      sshUrl: `git@${HOST}:acme/app.git`,
      databaseId: 1,
      description: "",
      hasIssuesEnabled: true,
      hasWikiEnabled: false,
      viewerPermission: "WRITE",
      defaultBranchRef: { name: "main" },
      mergeCommitAllowed: true,
      rebaseMergeAllowed: true,
      squashMergeAllowed: true,
      viewerDefaultMergeMethod: "SQUASH",
      issue: ({ number }) => this.#numbered(this.issues, number, "an Issue"),
      pullRequest: ({ number }) => this.#numbered(this.pulls, number, "a PullRequest"),
      issues: paged(({ labels, states }) =>
        this.issues.filter((issue) => states.includes(issue.state) && labels.includes(issue.label)),
      ),
      pullRequests: paged(({ headRefName, states }) =>
        this.pulls.filter((pull) => pull.headRefName === headRefName && (!states || states.includes(pull.state))),
      ),
    });
  }

  /** Runs git in an owner's bare repository. */
  git(args, owner = "acme") {
    const cwd = join(this.folder, owner, "app.git");
    return execFileSync("git", args, { cwd, env: this.env, encoding: "utf8", stdio: "pipe" }).trimEnd();
  }

  addIssue({ by = "ada", comments = [], ...fields }) {
    const number = this.issues.length + this.pulls.length + 1;
    const said = comments.map(({ by, body }) => this.#comment("IssueComment", by, body));
    const issue = { number, url: `${SITE}/issues/${number}`, state: "OPEN", comments: paged(said), ...fields };
    this.issues.push(this.#comment("Issue", by, "", issue));
    return this.issues.at(-1);
  }

  /** Adds a run of a check to a commit. Without a conclusion it is under way. */
  check(commit, name, conclusion, log) {
    const databaseId = ++this.#ids;
    if (log) this.files.set(`/repos/acme/app/actions/jobs/${databaseId}/logs`, log);
    const checkSuite = { workflowRun: { event: "pull_request", workflow: { name: "CI" } } };
    this.#checksOn(commit).push({ __typename: "CheckRun", name, databaseId, conclusion, checkSuite });
  }

  status(commit, context, state, description) {
    this.#checksOn(commit).push({ __typename: "StatusContext", context, state, description });
  }

  comment(pull, by, body) {
    pull.said.push(this.#comment("IssueComment", by, body));
    return pull.said.at(-1);
  }

  review(pull, by, state, body = "") {
    const authorCanPushToRepository = ["write", "admin"].includes(this.access[by]);
    pull.verdicts.push(this.#comment("PullRequestReview", by, body, { state, authorCanPushToRepository }));
  }

  thread(pull, by, body, fields) {
    const said = [];
    const thread = { path: "app.txt", line: 1, isResolved: false, said, comments: paged(said), ...fields };
    pull.threads.push(this.#node("PullRequestReviewThread", thread));
    this.answer(pull.threads.at(-1), by, body);
    return pull.threads.at(-1);
  }

  answer(thread, by, body, state = "SUBMITTED") {
    thread.said.push(this.#comment("PullRequestReviewComment", by, body, { state }));
  }

  squash(pull) {
    const head = pull.headRefOid();
    const tree = this.#mergedTree(pull);
    this.git(["update-ref", "refs/heads/main", this.git(["commit-tree", tree, "-p", "main", "-m", pull.title])]);
    this.git(["update-ref", "-d", `refs/heads/${pull.headRefName}`], pull.owner);
    Object.assign(pull, { state: "MERGED", isInMergeQueue: false, headRefOid: () => head });
    for (const [, number] of pull.body.matchAll(/\b(?:closes|fixes) #(\d+)/gi))
      this.#numbered(this.issues, Number(number)).state = "CLOSED";
  }

  #checksOn(commit) {
    if (!this.#checks.has(commit)) this.#checks.set(commit, []);
    return this.#checks.get(commit);
  }

  #node(__typename, fields) {
    const node = { __typename, id: `${__typename}_${++this.#ids}`, ...fields };
    this.#nodes.set(node.id, node);
    return node;
  }

  #numbered(list, number, what) {
    const found = list.find((each) => each.number === number);
    if (!found) throw new Error(`Could not resolve to ${what} with the number of ${number}.`);
    return found;
  }

  #comment(type, by, body, fields) {
    const author = { __typename: by.endsWith("[bot]") ? "Bot" : "User", login: by.replace("[bot]", "") };
    const url = `${SITE}/comments/${this.#ids}`;
    return this.#node(type, { url, author, body, viewerDidAuthor: by === VIEWER, isMinimized: false, ...fields });
  }

  #commit(oid) {
    const checks = this.#checksOn(oid);
    const statusCheckRollup = checks.length > 0 ? this.#node("StatusCheckRollup", { contexts: paged(checks) }) : null;
    return { __typename: "Commit", oid, statusCheckRollup, checkSuites: paged([]) };
  }

  /** Null if it conflicts. */
  #mergedTree(pull) {
    if (pull.owner !== "acme") this.git(["fetch", "--quiet", `../../${pull.owner}/app.git`]);
    try {
      return this.git(["merge-tree", "--write-tree", "main", pull.headRefOid()]);
    } catch {
      return null;
    }
  }

  #open({ headRefName: head, baseRefName, title, body }) {
    const [headRefName, owner = "acme"] = head.split(":").reverse();
    const number = this.issues.length + this.pulls.length + 1;
    const [said, verdicts, threads] = [[], [], []];
    const pull = this.#node("PullRequest", {
      ...{ number, owner, headRefName, baseRefName, title, body, said, verdicts, threads },
      url: `${SITE}/pull/${number}`,
      state: "OPEN",
      isDraft: false,
      isCrossRepository: owner !== "acme",
      headRepositoryOwner: { __typename: "User", id: owner, login: owner },
      reviewDecision: null,
      isInMergeQueue: false,
      isMergeQueueEnabled: () => this.hasQueue,
      headRefOid: () => this.git(["rev-parse", `refs/heads/${headRefName}`], owner),
      mergeable: () => (this.#mergedTree(pull) ? "MERGEABLE" : "CONFLICTING"),
      mergeStateStatus: "CLEAN",
      commits: paged(() =>
        this.git(["rev-list", "--reverse", `main..${pull.headRefOid()}`], owner)
          .split("\n")
          .map((oid) => ({ commit: this.#commit(oid) })),
      ),
      baseRef: () => ({ target: this.#commit(this.git(["rev-parse", "main"])) }),
      comments: paged(said),
      reviews: paged(verdicts),
      reviewThreads: paged(threads),
    });
    pull.headRefOid();
    this.pulls.push(pull);
    return { pullRequest: pull };
  }

  #root() {
    const node = (id) => this.#nodes.get(id);
    const pinned = ({ pullRequestId, expectedHeadOid }) => {
      const pull = node(pullRequestId);
      if (expectedHeadOid !== pull.headRefOid())
        throw new Error("Head branch was modified. Review and try the merge again.");
      return pull;
    };
    const mutations = {
      createPullRequest: (input) => this.#open(input),
      updatePullRequest: ({ pullRequestId, body }) => Object.assign(node(pullRequestId), { body }),
      addComment: ({ subjectId, body }) => this.comment(node(subjectId), VIEWER, body),
      addPullRequestReviewThreadReply: (input) =>
        this.answer(node(input.pullRequestReviewThreadId), VIEWER, input.body),
      mergePullRequest: (input) => this.squash(pinned(input)),
      enqueuePullRequest: (input) => Object.assign(pinned(input), { isInMergeQueue: true }),
    };
    const logged = Object.entries(mutations).map(([name, mutate]) => [
      name,
      ({ input }) => {
        const write = () => {
          if (input.body?.length > 65_536) throw new Error("Body is too long (maximum is 65536 characters)");
          const result = mutate(input) ?? {};
          this.writes.push(name);
          return result;
        };
        return this.aroundWrite(write, name);
      },
    ]);
    return {
      ...Object.fromEntries(logged),
      node: ({ id }) => node(id),
      repository: ({ owner, name }) => {
        if (`${owner}/${name}` === "acme/app") return this.repository;
        throw new Error(`Could not resolve to a Repository with the name '${owner}/${name}'.`);
      },
    };
  }

  async #serve(request, response) {
    const send = (status, value) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(value));
    const text = Buffer.concat(await request.toArray()).toString();
    if (this.refusal) return send(this.refusal.status, { message: this.refusal.message });
    if (request.url === "/graphql") {
      const { query: source, variables: variableValues } = JSON.parse(text);
      return send(200, await graphql({ schema, source, variableValues, rootValue: this.#root() }));
    }
    const [, login] = /^\/repos\/acme\/app\/collaborators\/([^/]+)\/permission$/.exec(request.url) ?? [];
    if (login && !this.access[VIEWER])
      return send(403, { message: "Must have push access to view collaborator permission." });
    if (login) return send(200, { permission: this.access[login] ?? "read" });
    const file = this.files.get(request.url);
    if (!file) return send(404, { message: "Not Found" });
    return response.writeHead(200, { "content-type": Buffer.isBuffer(file) ? "image/png" : "text/plain" }).end(file);
  }
}
