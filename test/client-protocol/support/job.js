import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { createAgent } from "../../../src/agents/create.ts";
import { Sandbox } from "../../support/sandbox.js";

const FAKE = fileURLToPath(new URL("fake-client.js", import.meta.url));

/**
 * Gives one job to an agent whose client is `fake-client.js`. `starts` holds its moves, a list for each time that it is
 * started. Gives the outcome, with all that was reported on the way and what each start was given.
 */
export async function job(kind, starts, { settings, withinBudget = true, ...request } = {}) {
  const box = new Sandbox();
  onTestFinished(() => box.dispose());
  box.write({ "moves.json": JSON.stringify(starts) }, box.out);
  const agent = await createAgent({ kind, command: [box.script("client", `exec node "${FAKE}" "$@"`)], ...settings });
  const [activity, usage] = [[], []];
  const listeners = {
    onActivity: (each) => activity.push(each),
    onUsage: (each) => usage.push(each) && withinBudget,
  };
  const outcome = await agent(requestIn(box, { ...listeners, ...request }));
  const started = starts.flatMap((_, index) => JSON.parse(box.read(`start-${index}.json`, box.out)) ?? []);
  return { outcome, activity, usage, started, box };
}

/** A coder's request, for calling an agent without the engine. */
export function requestIn(box, { env, ...fields }) {
  return {
    ...{ role: "coder", task: "feature", step: "step-1", attempt: 1, prompt: "Build it", images: [], allow: [] },
    ...{ cwd: box.root, scratch: box.env.TMPDIR, session: null, silenceMs: 100_000 },
    ...{ env: { ...box.env, ...env }, confinement: null, commands: { env: box.env, confinement: null }, staging: [] },
    boundary: { keyNames: [], guarded: [], writable: [], caches: [], closedSockets: [] },
    owner: { tag: box.top, record() {} },
    signal: new AbortController().signal,
    onActivity() {},
    onUsage: () => true,
    ...fields,
  };
}
