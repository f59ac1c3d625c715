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

/** An error as GitHub's GraphQL API gives it, with a `type`. */
const refuse = (type, message) => Object.assign(new Error(message), { type });
const forbidden = () => refuse("FORBIDDEN", "Resource not accessible by personal access token");
const actorOf = (by) => ({ __typename: by.endsWith("[bot]") ? "Bot" : "User", login: by.replace("[bot]", "") });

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
  /** The checks that the base's protection asks for, and those that its rulesets do. */
  required = [];
  ruled = [];
  /** A fine-grained token can read no check run, and needs a permission to read Actions. */
  token = { readsCheckRuns: true, readsActions: true };
  /** The repository's names, the present one last. It answers under each. */
  names = ["acme/app"];
  requests = 0;
  /** Set these to refuse every request with `{status, message, headers}`, or to get between a write and its answer. */
  refusal = null;
  /** As `refusal`, for writes alone, which GitHub limits apart from reads. */
  writeRefusal = null;
  aroundWrite = (write) => write();
  #checks = new Map();
  #suites = new Map();
  #nodes = new Map();
  #workflowFiles = [];
  #ids = 0;

  constructor(folder, env) {
    Object.assign(this, { folder, env });
    this.server = createServer((request, response) => this.#serve(request, response));
    this.repository = this.#node("Repository", {
      name: () => this.names.at(-1).split("/")[1],
      owner: () => ({ __typename: "User", id: "acme", login: this.names.at(-1).split("/")[0] }),
      url: () => this.site,
      sshUrl: `git@${HOST}:acme/app.git`,
      databaseId: 1,
      description: "",
      hasIssuesEnabled: true,
      hasWikiEnabled: false,
      viewerPermission: "WRITE",
      defaultBranchRef: () => this.#branch("main"),
      mergeCommitAllowed: true,
      rebaseMergeAllowed: true,
      squashMergeAllowed: true,
      viewerDefaultMergeMethod: "SQUASH",
      issue: ({ number }) => this.#numbered(this.issues, number, "an Issue"),
      pullRequest: ({ number }) => this.#numbered(this.pulls, number, "a PullRequest"),
      issues: paged(({ labels = [], states = [] }) =>
        this.issues.filter((issue) => states.includes(issue.state) && labels.includes(issue.label)),
      ),
      pullRequests: paged(({ headRefName, states }) =>
        this.pulls.filter((pull) => pull.headRefName === headRefName && (!states || states.includes(pull.state))),
      ),
    });
  }

  get site() {
    return `http://${HOST}/${this.names.at(-1)}`;
  }

  moveTo(name) {
    const before = this.site;
    this.names.push(name);
    for (const each of [...this.issues, ...this.pulls]) each.url = each.url.replace(before, this.site);
  }

  /** Runs git in an owner's bare repository. */
  git(args, owner = "acme") {
    const cwd = join(this.folder, owner, "app.git");
    return execFileSync("git", args, { cwd, env: this.env, encoding: "utf8", stdio: "pipe" }).trimEnd();
  }

  addIssue({ by = "ada", comments = [], label, labelledBy = "ada", ...fields }) {
    const number = this.issues.length + this.pulls.length + 1;
    const [said, events, edits] = [[], [], []];
    const lists = {
      said,
      events,
      edits,
      comments: paged(said),
      timelineItems: paged(events),
      userContentEdits: paged(edits),
    };
    const issue = this.#comment("Issue", by, "", { number, url: `${this.site}/issues/${number}`, state: "OPEN" });
    this.issues.push(Object.assign(issue, lists, fields));
    for (const each of comments) this.comment(issue, each.by, each.body);
    if (label) this.label(issue, labelledBy, label);
    return issue;
  }

  label(issue, by, name) {
    issue.label = name;
    issue.events.push({ __typename: "LabeledEvent", actor: actorOf(by), createdAt: this.#now(), label: { name } });
  }

  /** A new title is an event, and leaves `lastEditedAt` as it is. */
  rename(issue, by, title) {
    issue.title = title;
    issue.events.push({ __typename: "RenamedTitleEvent", actor: actorOf(by), createdAt: this.#now() });
  }

  edit(comment, by, body) {
    Object.assign(comment, { body, editor: actorOf(by), lastEditedAt: this.#now() });
    comment.edits?.unshift({ editor: comment.editor, editedAt: comment.lastEditedAt });
  }

  /** Adds a run of a check to a commit. Without a conclusion it is under way. */
  check(commit, name, conclusion, log) {
    const databaseId = ++this.#ids;
    if (log) this.files.set(`/repos/acme/app/actions/jobs/${databaseId}/logs`, log);
    const checkSuite =
      this.#suitesOn(commit).find((each) => each.name === "CI") ?? this.workflow(commit, "CI", "SUCCESS");
    this.#checksOn(commit).push({ __typename: "CheckRun", name, databaseId, conclusion, checkSuite });
  }

  /** Adds a workflow that has made no check. It is in no rollup, and only its suite's conclusion tells of it. */
  workflow(commit, name, conclusion, file = name) {
    if (!this.#workflowFiles.includes(file)) this.#workflowFiles.push(file);
    const workflow = { name, databaseId: this.#workflowFiles.indexOf(file) };
    const workflowRun = { event: "pull_request", workflow };
    const status = conclusion ? "COMPLETED" : "QUEUED";
    const suite = { databaseId: ++this.#ids, name, status, conclusion, workflowRun, app: { name: "GitHub Actions" } };
    this.#suitesOn(commit).push(suite);
    return suite;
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
    const { line = 1, startLine = null, diffHunk = "@@ -1 +1 @@\n one", ...rest } = fields ?? {};
    const head = pull.headRefOid();
    const isOutdated = () =>
      this.git(["diff", "--name-only", head, pull.headRefOid(), "--", "app.txt"], pull.owner) !== "";
    const thread = {
      ...{ path: "app.txt", diffSide: "RIGHT", originalLine: line, originalStartLine: startLine, diffHunk },
      // A push that changes its file makes it outdated, and takes its lines away.
      isOutdated: () => !thread.isResolved && isOutdated(),
      line: () => (thread.isOutdated() ? null : line),
      startLine: () => (thread.isOutdated() ? null : startLine),
      ...{ isResolved: false, pull, said, comments: paged(said), ...rest },
    };
    pull.threads.push(this.#node("PullRequestReviewThread", thread));
    this.answer(pull.threads.at(-1), by, body);
    return pull.threads.at(-1);
  }

  answer(thread, by, body, state = "SUBMITTED") {
    thread.said.push(this.#comment("PullRequestReviewComment", by, body, { state, diffHunk: thread.diffHunk }));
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

  #suitesOn(commit) {
    // Every installed app gets a suite, which stays queued if the app has nothing to say.
    if (!this.#suites.has(commit)) this.#suites.set(commit, [{ status: "QUEUED", app: { name: "Idle app" } }]);
    return this.#suites.get(commit);
  }

  /** Each thing happens a minute after the last. */
  #now() {
    return new Date(Date.UTC(2026, 0, 1) + ++this.#ids * 60_000).toISOString();
  }

  #isRequired({ name, context }) {
    return [...this.required, ...this.ruled].includes(name ?? context);
  }

  #mergeState(head) {
    const latest = new Map(
      this.#checksOn(head).map((each) => [each.name ?? each.context, each.conclusion ?? each.state]),
    );
    // A skipped job satisfies a rule, even if it was skipped because one that it needs has failed.
    const passes = (state) => ["SUCCESS", "NEUTRAL", "SKIPPED"].includes(state);
    if (![...this.required, ...this.ruled].every((name) => passes(latest.get(name)))) return "BLOCKED";
    return [...latest.values()].every(passes) ? "CLEAN" : "UNSTABLE";
  }

  /** Null once it is deleted. */
  #branch(name) {
    const oid = this.git(["for-each-ref", "--format=%(objectname)", `refs/heads/${name}`]);
    const requiredStatusChecks = this.ruled.map((context) => ({ context }));
    const rules = paged([{ parameters: { __typename: "RequiredStatusChecksParameters", requiredStatusChecks } }, {}]);
    const refUpdateRule = { requiredStatusCheckContexts: this.required };
    return oid ? { name, target: this.#commit(oid), rules, refUpdateRule } : null;
  }

  #node(__typename, fields) {
    const node = { __typename, id: `${__typename}_${++this.#ids}`, ...fields };
    this.#nodes.set(node.id, node);
    return node;
  }

  #numbered(list, number, what) {
    const found = list.find((each) => each.number === number);
    if (!found) throw refuse("NOT_FOUND", `Could not resolve to ${what} with the number of ${number}.`);
    return found;
  }

  #comment(type, by, body, fields) {
    const written = { author: actorOf(by), createdAt: this.#now(), viewerDidAuthor: by === VIEWER };
    const url = `${SITE}/comments/${this.#ids}`;
    return this.#node(type, { url, body, ...written, isMinimized: false, ...fields });
  }

  #commit(oid) {
    const { readsCheckRuns } = this.token;
    const checks = this.#checksOn(oid).map((each) =>
      each.checkSuite && !readsCheckRuns ? forbidden() : { ...each, isRequired: this.#isRequired(each) },
    );
    const statusCheckRollup = checks.length > 0 ? this.#node("StatusCheckRollup", { contexts: paged(checks) }) : null;
    const checkSuites = paged(this.#suitesOn(oid).map((each) => (readsCheckRuns ? each : forbidden())));
    return { __typename: "Commit", oid, statusCheckRollup, checkSuites };
  }

  /** Null if it conflicts. */
  #mergedTree(pull) {
    if (pull.owner !== "acme") this.git(["fetch", "--quiet", `../../${pull.owner}/app.git`]);
    try {
      return this.git(["merge-tree", "--write-tree", pull.baseRefName, pull.headRefOid()]);
    } catch {
      return null;
    }
  }

  #open({ headRefName: head, baseRefName, title, body }) {
    const [headRefName, owner = "acme"] = head.split(":").reverse();
    if (this.pulls.some((each) => each.state === "OPEN" && each.owner === owner && each.headRefName === headRefName))
      throw refuse("UNPROCESSABLE", `A pull request already exists for ${owner}:${headRefName}.`);
    const number = this.issues.length + this.pulls.length + 1;
    const base = this.git(["rev-parse", "main"]);
    const [said, verdicts, threads] = [[], [], []];
    const pull = this.#node("PullRequest", {
      ...{ number, owner, headRefName, baseRefName, title, body, said, verdicts, threads },
      url: `${this.site}/pull/${number}`,
      state: "OPEN",
      isDraft: false,
      isCrossRepository: owner !== "acme",
      headRepositoryOwner: { __typename: "User", id: owner, login: owner },
      reviewDecision: null,
      isInMergeQueue: false,
      isMergeQueueEnabled: () => this.hasQueue,
      headRefOid: () => this.git(["rev-parse", `refs/heads/${headRefName}`], owner),
      mergeable: () => (this.#mergedTree(pull) ? "MERGEABLE" : "CONFLICTING"),
      mergeStateStatus: () => this.#mergeState(pull.headRefOid()),
      commits: paged(() =>
        this.git(["rev-list", "--reverse", pull.headRefOid(), `^${base}`], owner)
          .split("\n")
          .map((oid) => ({ commit: this.#commit(oid) })),
      ),
      baseRef: () => this.#branch(pull.baseRefName),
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
        throw refuse("UNPROCESSABLE", "Head branch was modified. Review and try the merge again.");
      return pull;
    };
    const mutations = {
      createPullRequest: (input) => this.#open(input),
      updatePullRequest: ({ pullRequestId, ...text }) => Object.assign(node(pullRequestId), text),
      addComment: ({ subjectId, body }) => this.comment(node(subjectId), VIEWER, body),
      addPullRequestReviewThreadReply: ({ pullRequestReviewThreadId: id, body }) => {
        const hasDraft = node(id).pull.verdicts.some((each) => each.viewerDidAuthor && each.state === "PENDING");
        return this.answer(node(id), VIEWER, body, hasDraft ? "PENDING" : "SUBMITTED");
      },
      mergePullRequest: (input) => this.squash(Object.assign(pinned(input), { mergedWith: input })),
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
        if (this.names.includes(`${owner}/${name}`)) return this.repository;
        if (owner === VIEWER) return { url: `http://${HOST}/${owner}/${name}` };
        throw refuse("NOT_FOUND", `Could not resolve to a Repository with the name '${owner}/${name}'.`);
      },
    };
  }

  async #serve(request, response) {
    const send = (status, value, headers) =>
      response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(value));
    const text = Buffer.concat(await request.toArray()).toString();
    this.requests++;
    const isWrite = request.url === "/graphql" && /^\s*mutation/.test(JSON.parse(text).query);
    const refusal = this.refusal ?? (isWrite && this.writeRefusal);
    if (refusal) return send(refusal.status, { message: refusal.message }, refusal.headers);
    if (request.url === "/graphql") {
      const { query: source, variables: variableValues } = JSON.parse(text);
      const { data, errors } = await graphql({ schema, source, variableValues, rootValue: this.#root() });
      return send(200, { data, errors: errors?.map((each) => ({ ...each.toJSON(), type: each.originalError?.type })) });
    }
    const path = request.url.replace(this.names.at(-1), "acme/app");
    const file = this.files.get(path);
    if (!file) return send(...this.#rest(new URL(path, SITE)));
    return response.writeHead(200, { "content-type": Buffer.isBuffer(file) ? "image/png" : "text/plain" }).end(file);
  }

  /** The status and the body of an answer. */
  #rest({ pathname, searchParams }) {
    const [kind, key, detail] = pathname.replace("/repos/acme/app/", "").replace("actions/", "").split("/");
    const list = (field, all) => {
      const [size, page] = [Number(searchParams.get("per_page") ?? 30), Number(searchParams.get("page") ?? 1)];
      return [200, { [field]: all.slice((page - 1) * size, page * size) }];
    };
    const plain = ({ databaseId: id, name, conclusion }) => ({
      id,
      name,
      conclusion: conclusion?.toLowerCase() ?? null,
    });
    if (kind === "collaborators" && !this.access[VIEWER])
      return [403, { message: "Must have push access to view collaborator permission." }];
    if (kind === "collaborators") return [200, { permission: this.access[key] ?? "read" }];
    if (kind === "commits" && detail === "status") {
      const statuses = this.#checksOn(key).flatMap((each) =>
        each.context ? { ...each, state: each.state.toLowerCase() } : [],
      );
      return list("statuses", statuses);
    }
    if (kind !== "runs") return [404, { message: "Not Found" }];
    if (!this.token.readsActions) return [403, { message: forbidden().message }];
    const jobs = [...this.#checks.values()].flat().filter(({ checkSuite }) => checkSuite?.databaseId === Number(key));
    if (detail === "jobs") return list("jobs", jobs.map(plain));
    const runs = this.#suitesOn(searchParams.get("head_sha")).filter(({ workflowRun }) => workflowRun);
    return list(
      "workflow_runs",
      runs.map((each) => ({
        ...plain(each),
        event: "pull_request",
        workflow_id: each.workflowRun.workflow.databaseId,
      })),
    );
  }
}
