import { mkdtempSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { AgentOutcome } from "../agents/agent.ts";
import type { AgentConfig } from "../agents/kinds.ts";
import { Git } from "../git/git.ts";
import { locateRepository } from "../git/locate.ts";
import { openRepository } from "../git/repository.ts";
import { Worktree } from "../git/worktree.ts";
import { removeFolder, removeWorktreeFolder } from "../git/worktree-folders.ts";
import { type BoundaryTerms, openBoundary } from "./boundary.ts";
import { runAgentIn } from "./run-agent.ts";

const PROMPT = `This only tests that you can be reached. There is nothing to review, so look at nothing.

## Your result

The JSON object \`{"verdict": "approve"}\`.`;
const LIMIT_MS = 90_000;

const IDENTITY = ["user.name=Pawl", "user.email=pawl@localhost", "commit.gpgsign=false", "core.hooksPath=/dev/null"];

/** Gives an agent the smallest real job, as a reviewer in an empty repository, inside the boundary. */
export async function tryAgent(
  agent: AgentConfig,
  { env, terms, signal }: { env: NodeJS.ProcessEnv; terms: BoundaryTerms; signal: AbortSignal },
): Promise<AgentOutcome> {
  const top = realpathSync(mkdtempSync(join(tmpdir(), "pawl-doctor-")));
  try {
    await new Git(top, env).text(["init", "--quiet", "repository"]);
    const root = join(top, "repository");
    await new Git(root, env, IDENTITY).text(["commit", "--quiet", "--allow-empty", "--message", "Start"]);
    const repository = openRepository(locateRepository(root), env);
    const worktree = await Worktree.add(repository, join(top, "worktree"), "HEAD");
    const boundary = await openBoundary({ repository, env }, terms);
    return await runAgentIn(
      { worktree, slot: { number: 0 } },
      { role: "reviewer", step: null, attempt: 1, agent, prompt: PROMPT, images: [], allow: [], session: null },
      { signal, owner: { tag: `doctor-${process.pid}`, record() {} }, onActivity() {}, onUsage: () => true },
      { task: "doctor", boundary, redact: String, silenceMs: LIMIT_MS, jobMs: 2 * LIMIT_MS },
    ).finally(() => removeWorktreeFolder(repository, worktree.path));
  } finally {
    await removeFolder(top);
  }
}
