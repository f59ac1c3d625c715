import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Git } from "../git/git.ts";
import type { AgentOutcome, AgentRequest } from "./agent.ts";
import { createAgent } from "./create.ts";
import type { AgentConfig } from "./kinds.ts";

const PROMPT = `This only tests that you can be reached. There is nothing to review, so look at nothing.

## Your result

The JSON object \`{"verdict": "approve"}\`.`;
const LIMIT_MS = 90_000;

/** Gives an agent the smallest real job, as a reviewer in an empty repository. */
export async function tryAgent(
  config: AgentConfig,
  { env, keyNames, signal }: Pick<AgentRequest, "env" | "keyNames" | "signal">,
): Promise<AgentOutcome> {
  const top = realpathSync(mkdtempSync(join(tmpdir(), "pawl-doctor-")));
  const [cwd, scratch] = [join(top, "repository"), join(top, "scratch")];
  const limit = AbortSignal.timeout(2 * LIMIT_MS);
  try {
    for (const folder of [cwd, scratch]) mkdirSync(folder);
    await new Git(cwd, env).text(["init", "--quiet"]);
    const outcome = await (await createAgent(config))({
      ...{ role: "reviewer", task: "doctor", step: null, attempt: 1, prompt: PROMPT, images: [], allow: [] },
      ...{ cwd, scratch, env: { ...env, PWD: cwd }, keyNames, session: null, silenceMs: LIMIT_MS },
      owner: { tag: `doctor-${process.pid}`, record() {} },
      signal: AbortSignal.any([signal, limit]),
      onActivity() {},
      onUsage: () => true,
    });
    return limit.aborted ? { kind: "failed", reason: "it gave no answer in three minutes" } : outcome;
  } finally {
    rmSync(top, { recursive: true, force: true });
  }
}
