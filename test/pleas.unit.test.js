import { expect, test } from "vitest";
import { holdsTheMerge } from "../src/jobs/follow/conversations.ts";

test.each([
  "Do **not** merge yet",
  "dont merge these changes",
  "This _shouldn’t_ be merged before Friday",
  "Please hold the merge until Monday",
  "Hold this until the release",
  "Looks fine, but let's hold off",
  "This is on hold",
  "I wouldn't merge this yet",
  "This cannot be merged yet",
  "__Hold off__ please",
  "Marking as `do_not_merge`",
  "Looks good\n\nHold this until Friday",
])("%s holds the merge", (text) => {
  expect(holdsTheMerge(text)).toBe(true);
});

test.each([
  "Please rebase to prevent merge conflicts",
  "LGTM, the recent merge fixed CI",
  "Why not merge the two loops?",
  "The cache should hold this value",
  "It is no longer on hold",
  "The base was not merged in",
])("%s does not", (text) => {
  expect(holdsTheMerge(text)).toBe(false);
});
