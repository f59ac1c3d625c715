// The built-in agent against a real model on a real server. The model is far too small to code, and that is the point.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { withPort } from "../../src/system/ports.ts";
import { findTool, PROJECT, sandbox, until } from "../support/sandbox.js";

const MODEL = join(PROJECT, "node_modules/.cache/pawl/tiny.gguf");
const FILES = {
  "feature.md": "# Sums\n\n## Step 1: Fix the sum\n- [ ] Make `sum(a, b)` in `sum.js` add its arguments\n",
  "sum.js": "module.exports = (a, b) => a - b;\n",
};

/** A project whose one agent is the built-in one, on llama.cpp with a context of this size. */
async function projectOn(contextTokens, config = {}) {
  const program = findTool("llama-server");
  if (!program) throw new Error("llama-server is not on PATH. docs/performance.md says how to install it.");
  const box = sandbox({ files: FILES, tools: ["bwrap"] });
  const port = await withPort(async (free) => free);
  const options = { port, "ctx-size": contextTokens, "n-predict": 80, parallel: 1, threads: 1, seed: 1 };
  const args = Object.entries(options).flatMap(([name, value]) => [`--${name}`, String(value)]);
  const server = spawn(program, ["--model", MODEL, ...args], {
    env: { ...box.env, OMP_NUM_THREADS: "1" },
    stdio: "ignore",
  });
  const exit = once(server, "exit");
  onTestFinished(() => server.kill("SIGKILL") && exit);
  const url = `http://127.0.0.1:${port}`;
  await until(() =>
    fetch(`${url}/health`).then(
      ({ ok }) => ok,
      () => false,
    ),
  );
  const tiny = { kind: "builtin", model: "openai-compatible:smollm2", base_url: `${url}/v1` };
  box.configure({
    checks: ["true"],
    limits: { attempts: 2 },
    ...config,
    agents: { tiny, script: box.agent() },
    roles: { default: ["tiny"], ...config.roles },
  });
  box.commit({});
  return box;
}

/** Prints the decision, since only a reader can tell whether it is clear. */
async function expectHeld(box, ...args) {
  const before = box.git("rev-parse", "main");
  const run = await box.json(...args, "--merge");
  console.log(run.stderr, run.data?.decisions);
  expect(run, run.stderr).toMatchObject({ code: 3, data: { merged: false, decisions: [{}] } });
  expect(run.data.steps.filter(({ status }) => status === "completed")).toEqual([]);
  expect(box.git("rev-parse", "main")).toBe(before);
  return run.data;
}

test("as coder and reviewer, its step is held", async () => {
  const { usage } = await expectHeld(await projectOn(8192), "run", "feature.md");

  expect(usage.output_tokens).toBeGreaterThan(0);
});

test("a prompt that does not fit is named as that", async () => {
  const { decisions } = await expectHeld(await projectOn(256), "run", "feature.md");

  expect(decisions[0].message).toContain("does not fit");
});

test("as planner, it starts no work", async () => {
  const roles = { refiner: [], explorer: [], researcher: [] };

  await expectHeld(await projectOn(8192, { roles }), "do", "Make sum.js add", "--yes");
});
