import { expect, test } from "vitest";
import { withFault } from "../support/sandbox.js";
import { STORED_STATES } from "../support/states.js";
import { isOneChange, tour } from "../support/tour.js";

test("killed in every state that the machines have, a task carries on to the same end", async () => {
  const killedInEachNewState = async (box, args) => {
    for (;;) {
      const result = await box.start(args, withFault({ unseen: true })).done;
      if (result.signal !== "SIGKILL" || isOneChange(args)) return result;
    }
  };

  const [unbroken, broken] = await Promise.all([tour((box, args) => box.start(args).done), tour(killedInEachNewState)]);

  expect(unbroken.end.states).toEqual(["complete", true, "abandoned"]);
  expect(broken.end).toEqual(unbroken.end);
  // A state that is added later is killed like the rest, or else named here as one that the tour must visit.
  // Those that need a forge are killed in test/forge.
  const toured = STORED_STATES.filter((state) => !state.startsWith("task.following."));
  expect(broken.box.read("states", broken.box.out).trim().split("\n").sort()).toEqual(toured.sort());
}, 280_000);
