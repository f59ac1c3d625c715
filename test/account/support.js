import { expect } from "vitest";
import { planOf, project, until } from "../support/sandbox.js";

export const statuses = ({ data }) => Object.fromEntries(data.steps.map(({ anchor, status }) => [anchor, status]));
export const built = (box, revision) => box.files(revision).filter((file) => file.endsWith(".txt"));

/** A complete task of three steps that depend on nothing. */
export async function finished({ config, ...options } = {}) {
  const box = project({ plan: planOf([], [], []), ...options, config: { jobs: 1, ...config } });
  expect((await box.pawl("run", "feature.md")).code).toBe(0);
  return box;
}

export function push(box) {
  box.git("update-ref", "refs/remotes/origin/pawl/feature", "pawl/feature");
}

/** A board, without a browser. `press` sends what a button does, and `rest` waits for the run that it began to end. */
export async function boardOf(box) {
  const board = box.start(["board", "--json"]);
  await until(() => board.streams.stdout.endsWith("\n"));
  const { url } = JSON.parse(board.streams.stdout).data;
  return {
    home: async () => (await fetch(url)).text(),
    page: async (task) => (await fetch(`${url}tasks/${task}`)).text(),
    press: (fields) => fetch(`${url}actions`, { method: "POST", body: new URLSearchParams(fields) }),
    rest: (task, ...standings) =>
      until(async () => {
        const { data } = await box.json("status", task);
        const isQuiet = (await box.pawl("status", task)).stdout.includes("It is running") === false;
        return standings.includes(data.standing) && isQuiet && data;
      }),
  };
}
