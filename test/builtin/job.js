import { join } from "node:path";
import { locateRepository } from "../../src/git/locate.ts";
import { openRepository } from "../../src/git/repository.ts";
import { inThrowaway } from "../../src/git/throwaway.ts";
import { Worktree } from "../../src/git/worktree.ts";
import { openBoundary } from "../../src/hosts/boundary.ts";
import { runAgentIn } from "../../src/hosts/run-agent.ts";
import { sandbox } from "../support/sandbox.js";
import { KEY, mockModel, say } from "./mock-model.js";

/** A repository with a linked worktree, as a job has. */
export function repoWithWorktree(files = {}, tools = []) {
  const box = sandbox({ files, tools });
  box.cwd = join(box.top, "pool", "1");
  box.git("worktree", "add", "--quiet", "--detach", box.cwd);
  return box;
}

/** Gives the built-in agent one job, with a scripted model. */
export async function runJob(script, { box = repoWithWorktree(), provider, settings, env, ...changes } = {}) {
  const mock = await mockModel(script);
  const [activity, usage] = [[], []];
  const userEnv = { ...box.env, MODEL_PASS: KEY, ...env };
  const repository = openRepository(locateRepository(box.root), userEnv);
  const keyNames = ["MODEL_PASS", "OPENAI_API_KEY"];
  const terms = {
    env: ["OUT", ...Object.keys(env ?? {}).filter((name) => !keyNames.includes(name))],
    writable: [box.out],
    keyNames,
  };
  const boundary = await openBoundary({ repository, env: userEnv }, terms);
  const worktree = new Worktree(repository, box.cwd);
  const { silenceMs = 100_000, signal = new AbortController().signal, onUsage, budgetUsd, ...order } = changes;
  const outcome = await inThrowaway(worktree, () =>
    runAgentIn(
      { worktree, slot: { number: 1 } },
      {
        ...{ role: "coder", step: "step-1", attempt: 1, prompt: "Do the job.", images: [], allow: [], session: null },
        agent: { kind: "builtin", ...mock.settings(provider), ...settings },
        ...order,
      },
      {
        ...{ owner: { tag: box.top, record() {} }, signal, budgetUsd },
        onActivity: (entry) => activity.push(entry),
        onUsage: onUsage ?? ((entry) => usage.push(entry) > 0),
      },
      { task: "feature", boundary, silenceMs, jobMs: 3_600_000 },
    ),
  );
  const results = activity.filter(({ type }) => type === "tool");
  const warnings = activity.filter(({ type }) => type === "warning").map(({ text }) => text);
  return {
    outcome,
    box,
    requests: mock.requests,
    usage,
    results,
    warnings,
    outputs: results.map(({ output }) => output),
  };
}

/** A job that makes these calls in one reply, and then stops. */
export function useTools(calls, options) {
  return runJob([{ calls }, say("Done.")], options);
}
