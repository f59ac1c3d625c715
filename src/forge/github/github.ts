import * as z from "zod";
import type { LaunchOptions } from "../../system/launch.ts";
import { oneLine } from "../../text/inert.ts";
import type { Check, Draft, Forge, ForgeIssue, Home, MergeMethod, PullRequest, Thread } from "../forge.ts";
import { ForgeError, homeOf } from "../forge.ts";
import { gh } from "./gh.ts";
import * as ask from "./queries.ts";

const MOST_PAGES = 100;
/** Newer versions of gh print no text that has colours in it without this flag, and older ones do not know it. */
const ANY_BYTES = "--allow-escape-sequences";

/** GitHub, through the user's `gh`. Nearly all goes by `gh api`, which is the same in every version. */
export class GitHub implements Forge {
  constructor(private readonly options: LaunchOptions) {}

  async home(): Promise<Home | null> {
    const printed = await unlessRefused(gh(this.options, ["repo", "view", "--json", "url", "--jq", ".url"]));
    return homeOf(printed?.toString() ?? "");
  }

  async issue(url: string): Promise<ForgeIssue> {
    const { home, number } = placeOf(url);
    const { issue } = (await this.#graphql(home, ask.ISSUE, { ...namesOf(home), number }, ask.issueAnswer)).repository;
    const comments = await this.#all(home, issue.id, ask.commentsOn("Issue"), issue.comments);
    return { ...ask.commentOf(issue), home, number, title: issue.title, isOpen: issue.state === "OPEN", comments };
  }

  async labelled(home: Home, label: string): Promise<string[]> {
    const list = ask.issuesWith(label);
    const query = `query($owner: String!, $name: String!) { repository(owner: $owner, name: $name) { id ${ask.pageOf(list)} } }`;
    const answer = z.object({ repository: z.object({ id: z.string(), issues: ask.page }) });
    const { id, issues } = (await this.#graphql(home, query, namesOf(home), answer)).repository;
    return this.#all(home, id, list, issues);
  }

  async attachment(issueUrl: string, url: string): Promise<Buffer | null> {
    if (!URL.canParse(url)) return null;
    const { origin, protocol, host, pathname, href } = new URL(url);
    const isUpload = origin === new URL(issueUrl).origin && /\/(?:user-attachments|assets|storage)\//.test(pathname);
    const isHosted = protocol === "https:" && host.endsWith(".githubusercontent.com");
    return isUpload || isHosted ? unlessRefused(this.#download(placeOf(issueUrl).home, href)) : null;
  }

  async mayWrite(home: Home, login: string): Promise<boolean | null> {
    try {
      const path = `repos/${home.owner}/${home.name}/collaborators/${encodeURIComponent(login)}/permission`;
      const { permission } = parsed(await this.#api(home, [path]), z.object({ permission: z.string() }));
      return ["admin", "maintain", "write"].includes(permission);
    } catch (error) {
      if (!isRefusal(error)) throw error;
      return error.message.includes("HTTP 403") ? null : false;
    }
  }

  async mergedWith(home: Home, branch: string, commit: string): Promise<string | null> {
    const answer = await this.#graphql(home, ask.MERGED_FROM, { ...namesOf(home), branch }, ask.mergedAnswer);
    const { nodes: pulls } = answer.repository.pullRequests;
    return pulls.find(({ commits }) => commits.nodes.some((each) => each.commit.oid === commit))?.url ?? null;
  }

  async open({ home, base, branch, fork, title, body }: Draft) {
    const args = ["pr", "create", "--base", base, "--head", fork ? `${fork}:${branch}` : branch];
    const repository = home ? ["--repo", `${this.#hostOf(home)}/${home.owner}/${home.name}`] : [];
    const urlIn = (text: string) => text.match(/https?:\/\/\S+/g)?.at(-1) ?? branch;
    try {
      const printed = await gh(this.options, [...args, `--title=${title}`, "--body-file", "-", ...repository], body);
      return { url: urlIn(printed.toString()), isNew: true };
    } catch (error) {
      if (!(error instanceof ForgeError) || !error.message.includes("already exists")) throw error;
      return { url: urlIn(error.message), isNew: false };
    }
  }

  async pullRequest(url: string): Promise<PullRequest> {
    const { home, number } = placeOf(url);
    const variables = { ...namesOf(home), number };
    const { repository } = await this.#graphql(home, ask.PULL_REQUEST, variables, ask.pullRequestAnswer);
    const { pullRequest: pull } = repository;
    const head = pull.commits.nodes.find(({ commit }) => commit.oid === pull.headRefOid)?.commit;
    // A workflow that has not begun has no checks yet.
    const workflows = (head?.checkSuites?.nodes ?? []).flatMap(({ status, workflowRun: run }): Check[] =>
      run && status !== "COMPLETED" ? [{ name: run.workflow.name, state: "pending", summary: "", job: null }] : [],
    );
    const threads: Thread[] = [];
    for (const thread of await this.#all(home, pull.id, ask.THREADS, pull.reviewThreads)) {
      const comments = await this.#all(home, thread.id, ask.commentsOn("PullRequestReviewThread"), thread.comments);
      threads.push({ ...thread, comments });
    }
    const states = { OPEN: pull.isInMergeQueue ? "queued" : "open", MERGED: "merged", CLOSED: "closed" } as const;
    return {
      id: pull.id,
      home,
      state: states[pull.state],
      body: pull.body,
      head: pull.headRefOid,
      base: pull.baseRefName,
      held: ask.heldBy(pull),
      hasQueue: pull.isMergeQueueEnabled,
      usualMethod: repository.viewerDefaultMergeMethod,
      checks: [...(await this.#checks(home, head?.statusCheckRollup)), ...workflows],
      baseChecks: await this.#checks(home, pull.baseRef?.target?.statusCheckRollup),
      threads,
      reviews: await this.#all(home, pull.id, ask.REVIEWS, pull.reviews),
      comments: await this.#all(home, pull.id, ask.commentsOn("PullRequest"), pull.comments),
    };
  }

  setBody({ home, id }: PullRequest, body: string): Promise<void> {
    return this.#mutate(home, "updatePullRequest", { pullRequestId: id, body });
  }

  reply({ home, id }: PullRequest, thread: string | null, body: string): Promise<void> {
    return thread
      ? this.#mutate(home, "addPullRequestReviewThreadReply", { pullRequestReviewThreadId: thread, body })
      : this.#mutate(home, "addComment", { subjectId: id, body });
  }

  async logOf({ home }: PullRequest, { job, summary }: Check): Promise<string> {
    const path = `repos/${home.owner}/${home.name}/actions/jobs/${job}/logs`;
    const log = (job !== null && (await unlessRefused(this.#download(home, path)))?.toString()) || "";
    // What follows the last error is the runner tidying up.
    const end = log.includes("##[error]") ? log.indexOf("\n", log.lastIndexOf("##[error]")) : -1;
    const failing = (end < 0 ? log : log.slice(0, end)).replace(/^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z /gm, "");
    return [summary, failing].filter(Boolean).join("\n");
  }

  merge({ home, id, head, hasQueue, usualMethod }: PullRequest, method: MergeMethod = usualMethod): Promise<void> {
    const pinned = { pullRequestId: id, expectedHeadOid: head };
    return hasQueue
      ? this.#mutate(home, "enqueuePullRequest", pinned)
      : this.#mutate(home, "mergePullRequest", { ...pinned, mergeMethod: method.toUpperCase() });
  }

  /** The latest run of each check. */
  async #checks(home: Home, rollup: z.infer<typeof ask.rollup>): Promise<Check[]> {
    const runs = rollup ? await this.#all(home, rollup.id, ask.CHECKS, rollup.contexts) : [];
    return [...new Map(runs.toSorted((a, b) => a.serial - b.serial).map((run) => [run.series, run])).values()];
  }

  /** A whole list, from its first page. `id` is that of whatever holds it. */
  async #all<Item>(home: Home, id: string, list: ask.List<Item>, first: z.infer<typeof ask.page>) {
    const query = `query($id: ID!, $after: String) { node(id: $id) { ... on ${list.on} { list: ${ask.pageOf(list, "after: $after")} } } }`;
    const answer = z.object({ node: z.object({ list: ask.page }) });
    const pages = [first];
    for (let last = first; last.pageInfo.hasNextPage; pages.push(last)) {
      if (pages.length === MOST_PAGES) throw new ForgeError(`there are more ${list.field} than the limit of 10,000`);
      last = (await this.#graphql(home, query, { id, after: last.pageInfo.endCursor }, answer)).node.list;
    }
    const nodes = pages.flatMap((page) => page.nodes ?? []);
    return nodes.flatMap((node) => (node === null ? [] : (shaped(node, list.item) ?? []))) as NonNullable<Item>[];
  }

  async #mutate(home: Home, name: string, input: object): Promise<void> {
    const type = `${name.charAt(0).toUpperCase()}${name.slice(1)}Input`;
    const query = `mutation($input: ${type}!) { ${name}(input: $input) { clientMutationId } }`;
    await this.#graphql(home, query, { input }, z.unknown());
  }

  async #graphql<Data>(home: Home, query: string, variables: object, shape: z.ZodType<Data>): Promise<Data> {
    const printed = await this.#api(home, ["graphql", "--input", "-"], JSON.stringify({ query, variables }));
    return shaped(parsed(printed, z.object({ data: z.unknown() })).data, shape);
  }

  #download(home: Home, address: string): Promise<Buffer> {
    return this.#api(home, [address]).catch((error: unknown) =>
      isRefusal(error) && error.message.includes(ANY_BYTES)
        ? this.#api(home, [address, ANY_BYTES])
        : Promise.reject(error),
    );
  }

  #api(home: Home, args: string[], input?: string): Promise<Buffer> {
    return gh(this.options, ["api", ...args, "--hostname", this.#hostOf(home)], input);
  }

  #hostOf({ host }: Home): string {
    return this.options.env.GH_HOST || host;
  }
}

function namesOf({ owner, name }: Home) {
  return { owner, name };
}

function placeOf(url: string): { home: Home; number: number } {
  const home = homeOf(url);
  const number = /\/(?:pull|issues)\/(\d+)/.exec(url)?.[1];
  if (!home || !number) throw new ForgeError(`${oneLine(url, 200)} is not the address of anything on GitHub`);
  return { home, number: Number(number) };
}

function parsed<Data>(printed: Buffer, shape: z.ZodType<Data>): Data {
  try {
    return shaped(JSON.parse(printed.toString()), shape);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    throw new ForgeError(`gh did not print JSON: ${oneLine(printed.toString(), 100)}`);
  }
}

function shaped<Data>(value: unknown, shape: z.ZodType<Data>): Data {
  const { data, error } = shape.safeParse(value);
  if (error) throw new ForgeError(`GitHub's answer cannot be read: ${oneLine(z.prettifyError(error), 300)}`);
  return data;
}

function isRefusal(error: unknown): error is ForgeError {
  return error instanceof ForgeError && !error.isPassing;
}

/** For what Pawl can do without. A failure that will pass is still thrown, so that it is waited out. */
function unlessRefused<Value>(asked: Promise<Value>): Promise<Value | null> {
  return asked.catch((error: unknown) => (isRefusal(error) ? null : Promise.reject(error)));
}
