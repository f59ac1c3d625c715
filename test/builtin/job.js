import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { create } from "../../src/agents/builtin/agent.ts";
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
  const scratch = `${box.cwd}.scratch`;
  rmSync(scratch, { recursive: true, force: true });
  mkdirSync(scratch);
  const outcome = await create({ ...mock.settings(provider), ...settings })({
    role: "coder",
    task: "feature",
    step: "step-1",
    attempt: 1,
    prompt: "Do the job.",
    images: [],
    cwd: box.cwd,
    scratch,
    env: { ...box.env, MODEL_PASS: KEY, ...env },
    keyNames: ["MODEL_PASS", "OPENAI_API_KEY"],
    allow: [],
    session: null,
    silenceMs: 100_000,
    owner: { tag: box.top, record() {} },
    signal: new AbortController().signal,
    onActivity: (entry) => activity.push(entry),
    onUsage: (entry) => usage.push(entry) > 0,
    ...changes,
  });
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
