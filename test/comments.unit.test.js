import { expect, test } from "vitest";
import { answerTo } from "../src/text/comments.ts";

test.each(["[2] and [3]", "[2, 3]", "[2][3]", "[2], [3]", "[2-3]", "[2]–[3]", "**[2]** & **[3]**"])(
  "an answer that begins with %s is for both comments",
  (numbers) => {
    const summary = `[1] Renamed items[4].\n\n${numbers} No change: both are meant.`;

    expect([1, 2, 3, 4].map((number) => answerTo(number, [summary]))).toEqual([
      "Renamed items[4].",
      "No change: both are meant.",
      "No change: both are meant.",
      "",
    ]);
  },
);

test.each([
  ["[1] Fixed with [2] by a guard. [2] has why.\n[2] It returns [1] then.", "Fixed with [2] by a guard. [2] has why."],
  ["[1] Fixed with [2] by a guard. [2] It returns [1] then.", "Fixed with [2] by a guard."],
  ["Addressed both: [1] renamed it, [2] It returns [1] then.", "renamed it,"],
  ["Comment [1]: Fixed.\nComment [2]: It returns [1] then.", "Fixed."],
  ["### [1]\nFixed.\n\n### [2]\nIt returns [1] then.", "Fixed."],
  ["[1] Fixed [2] It returns [1] then.", "Fixed"],
  ["Done, [1] Fixed. [2] It returns [1] then.", "Fixed."],
  ["Done:\n- **[1]** Fixed.\n- **[2]** It returns [1] then.", "Fixed."],
])("a number within an answer starts no other, in %j", (summary, first) => {
  expect([answerTo(1, [summary]), answerTo(2, [summary])]).toEqual([first, "It returns [1] then."]);
});

test.each(["I renamed it, and [2] needs no change.", "I mended both, [1] and [2], by renaming."])(
  "%j only mentions numbers, and answers each comment",
  (summary) => {
    expect([answerTo(1, [summary]), answerTo(2, [summary])]).toEqual([summary, summary]);
  },
);
