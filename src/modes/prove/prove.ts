import { randomUUID } from "node:crypto";
import { existsSync, readdirSync, rmdirSync } from "node:fs";
import { join } from "node:path";
import { KnownRuns } from "../../checks/known-runs.ts";
import type { CheckResult } from "../../checks/result.ts";
import { failedLabels } from "../../checks/result.ts";
import { type Config, loadConfig } from "../../config/config.ts";
import { CONFIG_FILE, parseConfig } from "../../config/parse.ts";
import type { Workspace } from "../../engine/workspace.ts";
import { treeOf } from "../../git/objects.ts";
import type { Repository } from "../../git/repository.ts";
import { readHabits, requireRecentGit } from "../../git/repository.ts";
import { removeWorktreeFolder } from "../../git/worktree-folders.ts";
import { watchOptions } from "../../jobs/proof/change.ts";
import { proveChange } from "../../jobs/proof/prove-change.ts";
import { describeRewrite, runOnBase, verdictsOf } from "../../jobs/proof/verdict.ts";
import { openGate } from "../../jobs/secrets/gate.ts";
import { type Command, labelOf, plainCommand } from "../../plan/plan.ts";
import { lineNaming } from "../../proof/finding.ts";
import type { Proof } from "../../proof/proof.ts";
import type { Slot } from "../../store/worktrees.ts";
import { identify } from "../../system/processes.ts";
import { prepareCopies } from "../../tasks/preflight.ts";
import { CheckGate } from "../../worktrees/check-gate.ts";
import { commandSettings } from "../../worktrees/commands.ts";
import { describeHindrance, together } from "../../worktrees/hindrance.ts";
import type { CheckOrder, JobHandle } from "../../worktrees/job-host.ts";
import { SETUP_LABEL } from "../../worktrees/job-host.ts";
import { LocalJobHost } from "../../worktrees/local-job-host.ts";
import { Pool, type PoolOptions, unusedSlotNumber } from "../../worktrees/pool.ts";
import { chooseBase, commitNamed, snapshot } from "./target.ts";

export interface ProveOptions {
  base?: string;
  /** The files, tests and scripts that the change may weaken. */
  mayWeaken?: string[];
  signal?: AbortSignal;
  /** Hears what is about to run. */
  onProgress?(message: string): void;
}

export interface Proven {
  base: string;
  /** What the base was found from, such as `main`. */
  baseName: string;
  head: string;
  files: string[];
  checks: CheckResult[];
  /** Of the checks that are red, those that are on the base too, and those that Pawl detected. */
  redOnBase: string[];
  guessed: string[];
  proof: Proof;
}

/** Judges any change as a step's is judged, in one worktree of its own, with no task and no store. */
export async function proveRef(workspace: Workspace, ref: string | undefined, options: ProveOptions): Promise<Proven> {
  const { repository } = workspace;
  const { git } = repository;
  await requireRecentGit(git);
  const head = ref === undefined ? await snapshot(repository) : await commitNamed(git, ref);
  const { base, name: baseName } = await chooseBase(git, head, options.base);
  const files = await git.list(["diff", "--name-only", "--no-ext-diff", "-z", base, head, "--"]);
  const slot: Slot = {
    number: unusedSlotNumber(repository),
    path: join(repository.poolFolder, `prove-${process.pid}-${randomUUID().slice(0, 8)}`),
    setup: null,
  };
  const notices: string[] = [];
  const shared = {
    repository,
    // Nothing is committed here, so no hook is needed.
    habits: { ...(await readHabits(repository)), hooksPath: null },
    task: "prove",
    registry: { list: () => [slot], add: () => slot, save() {}, remove() {} },
    onRescue() {},
    onNotice: (message: string) => void notices.push(message),
  };
  try {
    const bare = new Pool({ ...shared, setup: [], copies: [] });
    const config = await bare.lend(base, { user: "", disposable: true }, async ({ worktree }) =>
      loadConfig(worktree.path),
    );
    const check = await checkerFor(workspace, config, shared, options);
    const checks = [...new Set([...config.checks, ...config.final_checks])].map(plainCommand);
    options.onProgress?.("running the checks");
    const watch = watchOptions(config, { cover: files });
    const ran = checks.length === 0 ? [] : await check(head, checks, { tolerated: [], watch, searchesTests: true });
    new KnownRuns(repository.commonDir).save(await treeOf(git, head), ran);
    const run = (commit: string, repeat?: CheckOrder["repeat"]) => {
      options.onProgress?.(`running the checks ${commit === base ? "on the base" : "again"}`);
      return check(commit, checks, { tolerated: checks.map(labelOf), watch: watchOptions(config), repeat });
    };
    const trial = { repository, base, head, red: [], run };
    const results = await verdictsOf(ran, trial);
    const red = failedLabels(results);
    const redOnBase: string[] = [];
    for (const label of red) if (!(await runOnBase(label, trial))?.passed) redOnBase.push(label);
    const asked = [{ title: "", body: lineNaming(options.mayWeaken ?? []) }];
    const proof = await proveChange(
      { repository, config, base, head, except: [], asked },
      results.length === 0 || red.includes(SETUP_LABEL)
        ? null
        : {
            checks: config.checks.map(plainCommand),
            finalChecks: config.final_checks.map(plainCommand),
            own: [],
            run(commit, commands, purpose) {
              options.onProgress?.(`running ${purpose}`);
              const watch = watchOptions(config, { crosswise: true });
              return check(commit, commands, { tolerated: commands.map(labelOf), watch, isProof: true });
            },
          },
    );
    const secrets = await (await openGate(workspace, config)).judge([head], [base]);
    const given = parseConfig(config.saved.text);
    const isIgnored = existsSync(join(repository.root, CONFIG_FILE)) && !existsSync(join(slot.path, CONFIG_FILE));
    const notes = [
      ...proof.notes,
      ...notices,
      ...describeHindrance(together(results.map(({ hindrance }) => hindrance)))
        .split("\n")
        .filter(Boolean),
      ...results.flatMap((result) => (result.passed && result.rewrote ? describeRewrite(result) : [])),
      ...(isIgnored ? [`settings come from the base, which has no ${CONFIG_FILE}; commit yours to have it used`] : []),
      ...(checks.length === 0 ? [`no checks were found; set \`checks\` in ${CONFIG_FILE}`] : []),
    ];
    return {
      base,
      baseName,
      head,
      files,
      checks: results,
      redOnBase,
      guessed: red.filter((label) =>
        label === SETUP_LABEL ? !given.setup : !given.checks && config.checks.includes(label),
      ),
      proof: { ...proof, findings: [...secrets, ...proof.findings], notes },
    };
  } finally {
    await removeWorktrees(repository, slot.path);
  }
}

async function checkerFor(
  workspace: Workspace,
  config: Config,
  shared: Omit<PoolOptions, "setup" | "copies">,
  { signal = new AbortController().signal, onProgress }: ProveOptions,
) {
  const { copies } = await prepareCopies(workspace, config);
  // Without a lockfile, only the user's checkout shows that there are packages to install.
  const setup = config.laterSetup?.(workspace.repository.root) ?? config.setup;
  const pool = new Pool({ ...shared, setup, copies });
  const host = new LocalJobHost({
    ...(await commandSettings(workspace, config)),
    task: "prove",
    pool,
    checkGate: new CheckGate(workspace.repository.commonDir, config.check_jobs),
    silenceMs: 0,
  });
  const handle: JobHandle = {
    id: 0,
    signal,
    owner: { tag: `${workspace.tag}/prove`, record() {} },
    onActivity: (activity) => activity.type === "tool" && onProgress?.(`setting up: ${activity.input}`),
    onUsage: () => true,
    onPlace() {},
  };
  return (
    commit: string,
    commands: Command[],
    how: Pick<CheckOrder, "tolerated" | "watch" | "repeat" | "isProof" | "searchesTests">,
  ) => host.check({ step: null, commit, commands, ...how }, handle);
}

/** Removes this run's worktree, and any that a killed one left. None ever holds work. */
async function removeWorktrees(repository: Repository, own: string): Promise<void> {
  const { poolFolder } = repository;
  if (!existsSync(poolFolder)) return;
  for (const name of readdirSync(poolFolder)) {
    const [path, pid] = [join(poolFolder, name), /^prove-(\d+)-\w+$/.exec(name)?.[1]];
    if (path === own || (pid && !identify(Number(pid)))) await removeWorktreeFolder(repository, path);
  }
  try {
    rmdirSync(poolFolder);
  } catch {
    // A task has worktrees in it.
  }
}
