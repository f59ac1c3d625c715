import { readdirSync, readlinkSync, realpathSync, symlinkSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { ROLE_TABLE } from "../../../src/roles/roles.ts";
import { PROJECT, sandbox } from "../../support/sandbox.js";
import { CLIENTS } from "./clients.js";
import { mockModel } from "./model.js";

const openingOf = (role) => ROLE_TABLE[role].prompt.split(".")[0];
const ROLE_LINES = {
  coder: openingOf("coder"),
  reviewer: openingOf("reviewer"),
  gardener: openingOf("gardener"),
  nudge: "You are in a loop",
};

/**
 * A sandbox whose PATH holds the named real clients, all pointed at one mock model: `box.model`.
 * `script(request, client)` gives the model's replies: see `mockModel` and `CLIENTS`. Pawl's own prompts end with a
 * section on the result; give `isPrompt` to recognise others. When the test ends, no process may be left.
 */
export async function clientSandbox(names, script, { isPrompt = isPawlPrompt, tools = [], ...options } = {}) {
  const outside = Object.keys(networkInterfaces()).filter((name) => name !== "lo");
  if (process.platform === "linux" && outside.length > 0)
    throw new Error("Real clients run only in a network namespace. Use `npm run test:clients`, or isolate.sh.");
  const model = await mockModel((request) => {
    const name = names.find((each) => CLIENTS[each].wire === request.wire);
    request.client = name;
    request.role = Object.keys(ROLE_LINES).find((role) => request.prompt.includes(ROLE_LINES[role])) ?? "other";
    return script(request, CLIENTS[name]);
  }, isPrompt);
  const box = sandbox({ tools: ["ps", "pgrep", "which", "bwrap", ...tools], ...options });
  onTestFinished(() => {
    model.close();
    expect(model.errors).toEqual([]);
    expect(processesOf(box)).toEqual([]);
  });
  for (const name of names) {
    symlinkSync(realpathSync(join(PROJECT, "test/clients/node_modules/.bin", name)), join(box.bin, name));
    Object.assign(box.env, CLIENTS[name].env(model.url));
    box.write(CLIENTS[name].home(model.url), box.env.HOME);
  }
  return Object.assign(box, { model });
}

function isPawlPrompt(text) {
  return text.includes("## Your result") || text.includes(ROLE_LINES.nudge);
}

/** The processes that are at work in a folder of this sandbox. Only Linux can tell. */
export function processesOf(box) {
  const pids = process.platform === "linux" ? readdirSync("/proc").filter((name) => /^\d+$/.test(name)) : [];
  return pids.flatMap((pid) => {
    try {
      return readlinkSync(`/proc/${pid}/cwd`).startsWith(box.top) ? readlinkSync(`/proc/${pid}/exe`) : [];
    } catch {
      return [];
    }
  });
}
