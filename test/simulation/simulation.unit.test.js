import { expect, test } from "vitest";
import { STORED_STATES } from "../support/states.js";
import { simulate } from "./simulate.js";

test("the promises hold after every event of 500 simulated nights, which reach every state", async () => {
  const { states, endings, kills, requests } = await simulate(1, 500);

  expect(STORED_STATES.filter((state) => !states.has(state))).toEqual([]);
  expect(Object.keys(endings).sort()).toEqual(["abandoned", "complete", "merged"]);
  expect(Object.keys(requests).sort()).toEqual(["abandon", "restore", "revise", "undo"]);
  expect(kills).toBeGreaterThan(100);
});

test("a seed replays to the same events, whichever seeds ran before it", async () => {
  const traceOf = async (from, count) => {
    const lines = [];
    await simulate(from, count, { trace: (line) => lines.push(line) });
    return lines;
  };
  const alone = await traceOf(12, 1);
  expect(alone.length).toBeGreaterThan(5);
  expect((await traceOf(10, 3)).slice(-alone.length)).toEqual(alone);
});

test("a task carries on after an undo that takes a stray commit off its branch", async () => {
  const lines = [];
  await simulate(540, 1, { trace: (line) => lines.push(line) });

  expect(lines.join("\n")).toMatch(/STRAYED.*UNDO.*revise-1 CODED/s);
});

test("a step under way waits while an undo has what it needs off the branch", async () => {
  const lines = [];
  await simulate(676, 1, { trace: (line) => lines.push(line) });

  expect(lines.join("\n")).toMatch(/step-1 REPLAY.*step-5 RETRY/s);
});
