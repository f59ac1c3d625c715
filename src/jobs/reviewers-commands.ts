// What a reviewer hands back counts only once Pawl has run it.
import { join } from "node:path";
import { isEveryday } from "../agents/clients/everyday-commands.ts";
import type { CheckResult } from "../checks/result.ts";
import type { Config } from "../config/config.ts";
import { treeOf } from "../git/objects.ts";
import type { Repository } from "../git/repository.ts";
import { type JobHandle, type JobHost, SETUP_LABEL } from "../hosts/job-host.ts";
import type { Demo, Shown, Verdict } from "../machines/verdict.ts";
import { reviewersCommand } from "../plan/plan.ts";
import type { AgentResult } from "../roles/results.ts";
import { writeAtomically } from "../system/files.ts";
import { clip } from "../text/clip.ts";
import { digest } from "../text/digest.ts";
import { actsOutside, stagesOf } from "../text/shell.ts";
import { buildsAmong } from "./proof/testing-checks.ts";

/** A change under review, and where its reviewer's commands run. */
export interface Reviewing {
  repository: Repository;
  config: Pick<Config, "checks">;
  host: JobHost;
  handle: JobHandle;
  step: string | null;
  base: string;
  head: string;
}

type Evidence = Pick<Verdict, "reproduced" | "dropped" | "demos">;

const MOST_COMMANDS = 12;
const COMMAND_CHARS = 8000;
const OUTPUT_CHARS = 4000;
/** A command that starts a server and forgets it must not hold a task for a job's whole hour. */
const LIMIT_MS = 5 * 60_000;

/** Runs the reproductions of a `revise`, or else the demonstrations. */
export async function runReviewersCommands(
  reviewing: Reviewing,
  { verdict, reproduce, demos }: AgentResult,
): Promise<Evidence> {
  if (verdict === "revise") return reproduce.length > 0 ? reproduceAll(reviewing, [...new Set(reproduce)]) : {};
  return demos.length > 0 ? demonstrate(reviewing, demos) : {};
}

async function reproduceAll(reviewing: Reviewing, commands: string[]): Promise<Evidence> {
  const evidence: Required<Omit<Evidence, "demos">> = { reproduced: [], dropped: [] };
  for (const [index, command] of commands.entries()) {
    const result = await runOn(reviewing, reviewing.head, command, index);
    if (typeof result === "string") evidence.dropped.push({ command, why: result });
    else if (result.passed) evidence.dropped.push({ command, why: "it passes on the change, so it shows no fault" });
    else evidence.reproduced.push({ command, ...shownOf(reviewing, reviewing.head, result) });
  }
  return evidence;
}

/** One commit at a time, so that the worktree is made ready only twice. */
async function demonstrate(reviewing: Reviewing, demos: AgentResult["demos"]): Promise<Evidence> {
  const { base, head } = reviewing;
  const dropped: Verdict["dropped"] = [];
  const ran: (Omit<Demo, "before"> & { index: number })[] = [];
  for (const [index, demo] of demos.entries()) {
    const result = await runOn(reviewing, head, demo.command, index);
    if (typeof result === "string") dropped.push({ command: demo.command, why: result });
    else ran.push({ ...demo, index, after: shownOf(reviewing, head, result) });
  }
  const shown: Demo[] = [];
  for (const { index, ...demo } of ran) {
    const result = await runOn(reviewing, base, demo.command, index);
    const before = typeof result === "string" ? { ending: "not run", output: result } : result;
    shown.push({ ...demo, before: shownOf(reviewing, base, before) });
  }
  return { demos: shown, dropped };
}

/** Runs one command, after the checks that build. Gives why not, if it does not run. */
async function runOn(
  reviewing: Reviewing,
  commit: string,
  command: string,
  index: number,
): Promise<CheckResult | string> {
  const { repository, config, host, handle, step, head } = reviewing;
  if (index >= MOST_COMMANDS) return `only the first ${MOST_COMMANDS} are run`;
  if (command.length > COMMAND_CHARS) return `it is longer than ${COMMAND_CHARS} characters`;
  if (wouldActOutside(command, repository.root)) return "it would act outside the worktree";
  const builds = buildsAmong(config.checks, repository.commonDir, await treeOf(repository.git, head));
  const commands = [...builds.filter(({ run }) => run !== command), reviewersCommand(command)];
  const tolerated = commands.map(({ run }) => run);
  const how = { isReviewers: true, limitMs: LIMIT_MS, serial: index };
  const result = (await host.check({ step, commit, commands, tolerated, ...how }, handle)).at(-1);
  if (!result) return "there is no sandbox, and pawl.toml does not say `sandbox = false`";
  if (result.label === SETUP_LABEL) return "the setup failed";
  handle.onActivity({
    type: "tool",
    tool: "reviewer's command",
    input: command,
    output: result.output,
    error: !result.passed,
  });
  return result;
}

/** In a command that agents may run anyway, such as `grep push stack.js`, the suspect word is only an argument. */
function wouldActOutside(command: string, root: string): boolean {
  return stagesOf(command).some(({ text, words }) => actsOutside(text) && !isEveryday(words, root, root));
}

/** Pictures are kept beside the store, so that records and the log stay small. */
function shownOf(
  { repository }: Reviewing,
  commit: string,
  { ending, output, pictures = [] }: Pick<CheckResult, "ending" | "output" | "pictures">,
): Shown {
  const kept = pictures.map(({ name, type, base64 }) => {
    const file = join(repository.commonDir, "pawl", "pictures", `${digest(base64)}.${/\/(\w+)/.exec(type)?.[1]}`);
    writeAtomically(file, Buffer.from(base64, "base64"), String(process.pid));
    return { name, type, file };
  });
  return { commit, ending, output: clip(output.trimEnd(), OUTPUT_CHARS), pictures: kept };
}
