import * as z from "zod";
import type { LaunchOptions } from "../../system/launch.ts";
import { oneLine } from "../../text/inert.ts";
import type { Check, Draft, Forge, ForgeIssue, Home, MergeMethod, PullRequest } from "../forge.ts";
import { ForgeError, homeOf, isFault, unlessRefused } from "../forge.ts";
import type { QuietTime } from "../quiet.ts";
import { Api } from "./api.ts";
import { cannotReadChecks, commit, commitFields, reportedByRest } from "./checks.ts";
import { labelledIssues, readIssue } from "./issues.ts";
import { openPullRequest } from "./opening.ts";
import { readPullRequest } from "./pull-request.ts";
import { parsed } from "./response.ts";

const LOG_CHARS = 200_000;

/** GitHub, through the user's `gh`. Nearly all goes by `gh api`, which is the same in every version. */
export class GitHub implements Forge {
  readonly name = "GitHub";
  readonly templates = [".github/", "", "docs/"].map((folder) => `${folder}pull_request_template`);
  readonly #located = new Map<string, Home>();

  constructor(
    private readonly options: LaunchOptions,
    private readonly quiet: QuietTime,
  ) {}

  home(remotes: Home[]): Promise<Home | null> {
    return unlessRefused(this.#home(remotes));
  }

  async #home(remotes: Home[]): Promise<Home | null> {
    if (remotes.length === 0 && !this.options.env.GH_REPO) return null;
    return homeOf(await this.#api(null).command(["repo", "view", "--json", "url", "--jq", ".url"]));
  }

  async locate(home: Home): Promise<Home> {
    const key = urlOf(home);
    if (!this.#located.has(key)) {
      const found = await unlessRefused(this.#repository(home, "url", z.object({ url: z.string() })));
      this.#located.set(key, homeOf(found?.repository.url ?? "") ?? home);
    }
    return this.#located.get(key) ?? home;
  }

  async examine(remotes: Home[]): Promise<string | null> {
    const home = await this.#home(remotes);
    if (!home) return null;
    const fields = `issues(first: 1) { nodes { id } } pullRequests(first: 1) { nodes { id } }
      defaultBranchRef { target { ... on Commit { ${commitFields()} } } }`;
    const shape = z.object({ defaultBranchRef: z.object({ target: commit }).nullable() });
    const { repository, forbidden } = await this.#repository(home, fields, shape);
    const tip = repository.defaultBranchRef?.target.oid;
    const found = `gh can read the issues, pull requests and checks of ${home.owner}/${home.name}`;
    if (!tip || !cannotReadChecks(forbidden)) return found;
    await reportedByRest(this.#api(home), tip);
    return `${found}, but not the check runs of apps other than Actions`;
  }

  async issueUrl(home: Home, given: string): Promise<string | null> {
    const [, inHome] = /^#?(\d{1,9})$/.exec(given) ?? [];
    const [, inUrl] = /^https?:\/\/[^/]+\/[^/]+\/[^/]+\/issues\/(\d{1,9})(?:[/?#]|$)/.exec(given) ?? [];
    const named = inUrl ? homeOf(given) : null;
    if (!inHome && !named) return null;
    return `${urlOf(named ? await this.locate(named) : home)}/issues/${Number(inHome ?? inUrl)}`;
  }

  issue(home: Home, url: string): Promise<ForgeIssue> {
    const place = placeOf(url);
    return readIssue(this.#api(place.home), place.number, home);
  }

  labelled(home: Home, label: string): Promise<string[]> {
    return labelledIssues(this.#api(home), label);
  }

  async attachment(issueUrl: string, url: string): Promise<Buffer | null> {
    if (!URL.canParse(url)) return null;
    const { origin, protocol, host, pathname, href } = new URL(url);
    const isUpload = origin === new URL(issueUrl).origin && /\/(?:user-attachments|assets|storage)\//.test(pathname);
    const isHosted = protocol === "https:" && host.endsWith(".githubusercontent.com");
    return isUpload || isHosted ? unlessRefused(this.#api(placeOf(issueUrl).home).get(href)) : null;
  }

  async mayWrite(home: Home, login: string): Promise<boolean | null> {
    const api = this.#api(home);
    try {
      const printed = await api.get(api.pathTo(`collaborators/${encodeURIComponent(login)}/permission`));
      return ["admin", "maintain", "write"].includes(parsed(printed, z.object({ permission: z.string() })).permission);
    } catch (error) {
      if (isFault(error, "forbidden")) return null;
      if (isFault(error, "missing")) return false;
      throw error;
    }
  }

  async stateOfBranch(branch: string): Promise<PullRequest["state"] | null> {
    const printed = await this.#api(null).command([
      "pr",
      "list",
      "--head",
      branch,
      "--state",
      "all",
      "--json",
      "state",
    ]);
    const state = z
      .string()
      .toLowerCase()
      .pipe(z.enum(["open", "merged", "closed"]));
    const states = parsed(Buffer.from(printed), z.array(z.object({ state }))).map((each) => each.state);
    return states.includes("open") ? "open" : (states[0] ?? null);
  }

  async mergedWith(home: Home, branch: string, oid: string): Promise<string | null> {
    const fields = `pullRequests(headRefName: ${JSON.stringify(branch)}, states: [MERGED], last: 10) {
      nodes { url commits(last: 100) { nodes { commit { oid } } } } }`;
    const commits = z.object({ nodes: z.array(z.object({ commit })) });
    const shape = z.object({ pullRequests: z.object({ nodes: z.array(z.object({ url: z.string(), commits })) }) });
    const { nodes: pulls } = (await this.#repository(home, fields, shape)).repository.pullRequests;
    return pulls.find((pull) => pull.commits.nodes.some((each) => each.commit.oid === oid))?.url ?? null;
  }

  open(draft: Draft) {
    return openPullRequest(this.#api(draft.home), draft);
  }

  isPullRequest(url: string): boolean {
    return url.includes("/pull/");
  }

  pullRequest(url: string): Promise<PullRequest> {
    const { home, number } = placeOf(url);
    return readPullRequest(this.#api(home), home, number);
  }

  edit({ home, id }: PullRequest, text: { body: string; title?: string }): Promise<void> {
    return this.#api(home).mutate("updatePullRequest", { pullRequestId: id, ...text });
  }

  reply({ home, id }: PullRequest, thread: string | null, body: string): Promise<void> {
    return thread
      ? this.#api(home).mutate("addPullRequestReviewThreadReply", { pullRequestReviewThreadId: thread, body })
      : this.#api(home).mutate("addComment", { subjectId: id, body });
  }

  async logOf({ home }: PullRequest, { job, summary }: Check): Promise<string> {
    const api = this.#api(home);
    const log =
      (job !== null && (await unlessRefused(api.get(api.pathTo(`actions/jobs/${job}/logs`))))?.toString()) || "";
    // What follows the last error is the runner tidying up.
    const end = log.includes("##[error]") ? log.indexOf("\n", log.lastIndexOf("##[error]")) : -1;
    const failing = (end < 0 ? log : log.slice(0, end)).slice(-LOG_CHARS);
    return [summary, failing.replace(/^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z /gm, "")].filter(Boolean).join("\n");
  }

  async merge(pull: PullRequest, method: MergeMethod = pull.usualMethod, body?: string): Promise<void> {
    const api = this.#api(pull.home);
    const pinned = { pullRequestId: pull.id, expectedHeadOid: pull.head };
    await (pull.hasQueue
      ? api.mutate("enqueuePullRequest", pinned)
      : api.mutate("mergePullRequest", { ...pinned, mergeMethod: method.toUpperCase(), commitBody: body }));
  }

  #repository<Data>(home: Home, fields: string, shape: z.ZodType<Data>) {
    const query = `query($owner: String!, $name: String!) { repository(owner: $owner, name: $name) { ${fields} } }`;
    return this.#api(home).query(query, {}, z.object({ repository: shape }));
  }

  #api(home: Home | null): Api {
    return new Api(this.options, this.quiet, home);
  }
}

function urlOf({ host, owner, name }: Home): string {
  return `https://${host}/${owner}/${name}`;
}

function placeOf(url: string): { home: Home; number: number } {
  const home = homeOf(url);
  const number = /\/(?:pull|issues)\/(\d+)/.exec(url)?.[1];
  if (home && number) return { home, number: Number(number) };
  throw new ForgeError("refused", `${oneLine(url, 200)} is not the address of anything on GitHub`);
}
