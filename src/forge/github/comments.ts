import * as z from "zod";
import type { Comment, Person } from "../forge.ts";
import type { List } from "./api.ts";

export const ACTOR = "{ __typename login }";
export const actor = z.object({ __typename: z.string(), login: z.string() }).nullable();

export function personOf(who: z.infer<typeof actor>, isViewers = false): Person {
  return { author: who?.login ?? "", isBot: who?.__typename === "Bot", isViewers };
}

export const time = z.string().transform((text) => Date.parse(text));

export const COMMENT = `id url body viewerDidAuthor createdAt lastEditedAt author ${ACTOR}`;

export const written = z.object({
  id: z.string(),
  url: z.string(),
  body: z.string(),
  viewerDidAuthor: z.boolean(),
  createdAt: time,
  lastEditedAt: time.nullable(),
  author: actor,
});

export function commentOf({ id, url, body, ...each }: z.infer<typeof written>): Comment {
  return { id, url, body, at: each.lastEditedAt ?? each.createdAt, ...personOf(each.author, each.viewerDidAuthor) };
}

/** Null for a comment that is hidden, or is a part of a review that has not been sent. */
const shown = written
  .extend({ isMinimized: z.boolean(), state: z.string().optional() })
  .transform((each) => (each.isMinimized || each.state === "PENDING" ? null : commentOf(each)));

export function commentsOn(on: string): List<Comment | null> {
  const state = on === "PullRequestReviewThread" ? "state" : "";
  return { on, field: "comments", fields: `${COMMENT} isMinimized ${state}`, item: shown };
}
