import { expect, test } from "vitest";
import { play } from "./scenario.js";

const ENDINGS = { 1: "merged", 2: "abandoned", 3: "merged", 4: "merged", 5: "merged", 6: "merged" };

test.each(Object.entries(ENDINGS))(
  "seed %i ends as %s: what merges is green in a clone, the store agrees with git, and nothing is lost",
  async (seed, expected) => {
    const { broken, story, ending } = await play(Number(seed));

    expect({ broken, ending }, story.join("\n")).toEqual({ broken: [], ending: expected });
  },
);
