import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, onTestFinished } from "vitest";
import { findBackgroundRun, listBackgroundRuns } from "../../src/store/background-runs.ts";
import { openStore, storePath } from "../../src/store/open.ts";
import { isAlive } from "../../src/system/processes.ts";
import { PAWL, until } from "../support/sandbox.js";

function inStore(box, read) {
  const path = storePath(join(box.root, ".git"));
  const db = existsSync(path) ? openStore(path) : null;
  try {
    return db && read(db);
  } finally {
    db?.close();
  }
}

export const runnerOf = (box, name) =>
  Number.parseInt(
    inStore(box, (db) => findBackgroundRun(db, name).process),
    10,
  );
export const runners = (box) => inStore(box, listBackgroundRuns)?.filter(({ process }) => isAlive(process)) ?? [];

/** The SDK's own client, on a `pawl mcp` of its own. */
export async function connect(box) {
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [PAWL, "mcp"],
    cwd: box.root,
    env: box.env,
  });
  const client = new Client({ name: "test-client", version: "1" });
  const faults = [];
  client.onerror = (error) => faults.push(error);
  await client.connect(transport);
  onTestFinished(async () => {
    await client.close();
    for (const { process: name } of runners(box)) process.kill(Number.parseInt(name, 10), "SIGTERM");
    await until(() => runners(box).length === 0);
    expect(faults, "nothing but protocol on stdout").toEqual([]);
  });

  const call = async (name, args = {}) => {
    const { content, structuredContent, isError } = await client.callTool({ name, arguments: args });
    return { text: content[0].text, isError, ...structuredContent };
  };
  /** Repeats a call for as long as it only says to wait. */
  const settled = (name, args) =>
    until(async () => {
      const reply = await call(name, args);
      return (reply.status !== "WAIT" || reply.decisions?.length > 0) && reply;
    });
  const take = async (args) => {
    const { job, text } = await settled("next_work", args);
    expect(job, text).toBeDefined();
    return job;
  };
  /** Does every job until there is none to be had, and gives the last reply. */
  const work = async (doJob = honestly, args = {}) => {
    for (;;) {
      const { job, ...reply } = await settled("next_work", args);
      if (!job) return reply;
      expect((await call("mark_phase", { job: job.id, result: await doJob(job) })).text).toMatch(/^OK:/);
    }
  };
  return { client, pid: transport.pid, call, settled, take, work };
}

export function honestly({ role, task, step, worktree }) {
  if (role === "coder") writeFileSync(join(worktree, `${task}-${step}.txt`), "built\n");
  return role.endsWith("reviewer") ? { verdict: "approve" } : { summary: "Done." };
}
