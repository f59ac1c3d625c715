import * as z from "zod";
import { type ForgeIssue, type Home, homeOf, isSameHome } from "../forge.ts";
import { type Api, type List, page, pageOf } from "./api.ts";
import { ACTOR, actor, COMMENT, commentOf, commentsOn, personOf, time, written } from "./comments.ts";

const event = z.object({ createdAt: time, actor, label: z.object({ name: z.string() }).optional() });

const TIMELINE: List<z.infer<typeof event>> = {
  on: "Issue",
  field: "timelineItems",
  filter: "itemTypes: [LABELED_EVENT, RENAMED_TITLE_EVENT]",
  fields: `... on LabeledEvent { createdAt actor ${ACTOR} label { name } } ... on RenamedTitleEvent { createdAt actor ${ACTOR} }`,
  item: event,
};

const EDITS: List<ForgeIssue["edits"][number]> = {
  on: "Issue",
  field: "userContentEdits",
  fields: `editedAt editor ${ACTOR}`,
  item: z
    .object({ editedAt: time, editor: actor })
    .transform((each) => ({ ...personOf(each.editor), at: each.editedAt })),
};

const ISSUE = `query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    issue(number: $number) { ${COMMENT} title state ${pageOf(EDITS)} ${pageOf(commentsOn("Issue"))} ${pageOf(TIMELINE)} }
  }
}`;

const answer = z.object({
  repository: z.object({
    issue: written.extend({
      title: z.string(),
      state: z.string(),
      userContentEdits: page,
      comments: page,
      timelineItems: page,
    }),
  }),
});

/** `api` is the issue's repository, and `home` the one that it is to be worked on in. */
export async function readIssue(api: Api, number: number, home: Home): Promise<ForgeIssue> {
  const { issue } = (await api.query(ISSUE, { number }, answer)).repository;
  const events = (await api.all(issue.id, TIMELINE, issue.timelineItems)).map((each) => ({
    ...personOf(each.actor),
    at: each.createdAt,
    label: each.label?.name ?? "",
  }));
  const own = homeOf(issue.url) ?? home;
  const isHere = isSameHome(own, home);
  return {
    ...commentOf(issue),
    reference: `${isHere ? "" : `${own.owner}/${own.name}`}#${number}`,
    taskName: `issue-${isHere ? "" : `${own.name}-`}${number}`,
    title: issue.title,
    isOpen: issue.state === "OPEN",
    comments: await api.all(issue.id, commentsOn("Issue"), issue.comments),
    labellings: events.filter(({ label }) => label),
    edits: [...(await api.all(issue.id, EDITS, issue.userContentEdits)), ...events.filter(({ label }) => !label)],
  };
}

export async function labelledIssues(api: Api, label: string): Promise<string[]> {
  const list: List<string> = {
    on: "Repository",
    field: "issues",
    filter: `labels: [${JSON.stringify(label)}] states: [OPEN] orderBy: {field: CREATED_AT, direction: ASC}`,
    fields: "url",
    item: z.object({ url: z.string() }).transform(({ url }) => url),
  };
  const query = `query($owner: String!, $name: String!) { repository(owner: $owner, name: $name) { id ${pageOf(list)} } }`;
  const { repository } = await api.query(
    query,
    {},
    z.object({ repository: z.object({ id: z.string(), issues: page }) }),
  );
  return api.all(repository.id, list, repository.issues);
}
