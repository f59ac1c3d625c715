import { expect, test } from "vitest";
import { play } from "./scenario.js";

test.each([1, 2, 3, 4, 5, 6])(
  "seed %i: what merges is green in a clone, no work is lost, and the user's state is as it was",
  async (seed) => {
    const { broken, story } = await play(seed);

    expect(broken, story.join("\n")).toEqual([]);
  },
);
