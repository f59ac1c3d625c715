import * as z from "zod";
import { type Draft, isFault, unlessRefused } from "../forge.ts";
import type { Api } from "./api.ts";
import { parsed } from "./response.ts";

const OPEN = `query($owner: String!, $name: String!, $branch: String!, $base: String!) {
  repository(owner: $owner, name: $name) {
    id
    pullRequests(headRefName: $branch, baseRefName: $base, states: [OPEN], first: 100) {
      nodes { url isCrossRepository headRepositoryOwner { login } }
    }
  }
}`;

const pull = z.object({
  url: z.string(),
  isCrossRepository: z.boolean(),
  headRepositoryOwner: z.object({ login: z.string() }).nullable(),
});
const open = z.object({ repository: z.object({ id: z.string(), pullRequests: z.object({ nodes: z.array(pull) }) }) });

const CREATE =
  "mutation($input: CreatePullRequestInput!) { made: createPullRequest(input: $input) { pullRequest { url } } }";
const created = z.object({ made: z.object({ pullRequest: z.object({ url: z.string() }) }) });

/** It goes by the API, since `gh pr create` does not tell a rate limit or an outage from a refusal. */
export async function openPullRequest(api: Api, draft: Draft): Promise<{ url: string; isNew: boolean }> {
  const { home, base, branch, fork, title, body } = draft;
  if (!home) return createWithGh(api, draft);
  const { id, pullRequests } = (await api.query(OPEN, { branch, base }, open)).repository;
  const found = pullRequests.nodes.find((each) =>
    fork ? each.headRepositoryOwner?.login.toLowerCase() === fork.toLowerCase() : !each.isCrossRepository,
  );
  if (found) return { url: found.url, isNew: false };
  const head = fork ? `${fork}:${branch}` : branch;
  const input = { repositoryId: id, baseRefName: base, headRefName: head, title, body };
  return { url: (await api.query(CREATE, { input }, created)).made.pullRequest.url, isNew: true };
}

/** Where Pawl cannot tell the repository, gh may. */
async function createWithGh(api: Api, { base, branch, title, body }: Draft) {
  try {
    const flags = ["--base", base, "--head", branch, `--title=${title}`];
    const printed = await api.command(["pr", "create", ...flags, "--body-file", "-"], body);
    return { url: printed.match(/https?:\/\/\S+/g)?.at(-1) ?? branch, isNew: true };
  } catch (error) {
    // It refuses a second one.
    const args = ["pr", "list", "--base", base, "--head", branch, "--json", "url,isCrossRepository"];
    const list = async () =>
      parsed(Buffer.from(await api.command(args)), z.array(pull.omit({ headRepositoryOwner: true })));
    const listed = isFault(error, "refused") ? await unlessRefused(list()) : null;
    const url = listed?.find((each) => !each.isCrossRepository)?.url;
    if (!url) throw error;
    return { url, isNew: false };
  }
}
