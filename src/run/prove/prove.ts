import { existsSync } from "node:fs";
import { join } from "node:path";
import { KnownRuns } from "../../checks/known-runs.ts";
import { type CheckResult, failedLabels, failedTests } from "../../checks/result.ts";
import { type Config, loadConfig } from "../../config/config.ts";
import { CONFIG_FILE } from "../../config/parse.ts";
import type { Workspace } from "../../engine/workspace.ts";
import { treeOf } from "../../git/objects.ts";
import { type Repository, requireRecentGit } from "../../git/repository.ts";
import { termsOf } from "../../hosts/boundary.ts";
import { describeHindrance, together } from "../../hosts/hindrance.ts";
import { type CheckOrder, SETUP_LABEL } from "../../hosts/job-host.ts";
import { Pool, type PoolOptions } from "../../hosts/pool.ts";
import { type Comparison, watchOptions } from "../../jobs/proof/change.ts";
import { proveChange } from "../../jobs/proof/prove-change.ts";
import type { Running } from "../../jobs/proof/runs.ts";
import { tryMutants } from "../../jobs/proof/try-mutants.ts";
import { describeRewrite, runOnBase, verdictsOf } from "../../jobs/proof/verdict.ts";
import { openGate } from "../../jobs/secrets/gate.ts";
import type { Verdict } from "../../machines/verdict.ts";
import { type Command, labelOf, plainCommand } from "../../plan/plan.ts";
import { type Finding, lineNaming } from "../../proof/finding.ts";
import { NO_PROOF, type Proof } from "../../proof/proof.ts";
import { nameOf, TestResults } from "../../proof/test-results.ts";
import { type Checker, loneHost, loneWorktree, removeWorktrees } from "../lone-checks.ts";
import { reviewAlone, reviewersOf } from "./review.ts";
import { chooseBase, commitNamed, snapshot } from "./target.ts";

export interface ProveOptions {
  base?: string;
  /** The files, tests and scripts that the change may weaken. */
  mayWeaken?: string[];
  /** Has an agent judge it too. */
  review?: boolean;
  /** Looks for changed lines that no test needs. */
  mutants?: boolean;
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
  /** The tests that the change broke, in checks that were red anyway. */
  newlyRed: string[];
  proof: Proof;
  review: Verdict | null;
}

/** Judges any change as a step's is judged, in a worktree of its own, with no task and no store. */
export async function proveRef(workspace: Workspace, ref: string | undefined, options: ProveOptions): Promise<Proven> {
  const { repository } = workspace;
  const { git } = repository;
  await requireRecentGit(git);
  const head = ref === undefined ? await snapshot(repository) : await commitNamed(git, ref);
  const { base, name: baseName } = await chooseBase(git, head, options.base);
  const files = await git.list(["diff", "--name-only", "--no-ext-diff", "-z", base, head, "--"]);
  const place = await loneWorktree(repository);
  // The settings may name an agent's program by a relative path, which must stay the base's while the change is reviewed.
  const ofBase = options.review ? await loneWorktree(repository) : place;
  try {
    const { config, notes } = await settingsAt(repository, base, ofBase.shared);
    const agents = options.review ? reviewersOf(workspace, config) : [];
    const { check, ...site } = await loneHost(workspace, config, termsOf(config), place.shared, options);
    const asked = [{ title: "", body: lineNaming(options.mayWeaken ?? []) }];
    const comparison = { repository, config, base, head, except: [], asked };
    const first = await runOnHead(comparison, files, check, options);
    const canRun = first.checks.length > 0 && !failedLabels(first.checks).includes(SETUP_LABEL);
    const found = await proveChange(comparison, canRun ? runningWith(config, check, options) : null);
    const { checks, redOnBase, newlyRed } = found.unsteady
      ? await runOnHead(comparison, files, check, options, found.unsteady)
      : first;
    const red = failedLabels(checks);
    const secrets = await (await openGate(workspace, config)).judge([head], [base]);
    const mutated = options.mutants ? await mutate(comparison, config, checks, check, options) : NO_PROOF;
    const proof = {
      ...found,
      findings: [...secrets, ...found.findings, ...mutated.findings],
      notes: [...found.notes, ...mutated.notes, ...notes, ...notesOn(checks)],
    };
    const obstacle = options.review ? whyNoReview(files, secrets) : null;
    if (obstacle) proof.notes.push(`there was no review, since ${obstacle}`);
    const asking = { ...comparison, ...site, ...options, base, step: null, agents, checks, proof };
    const onWarning = (text: string) => void proof.notes.push(text);
    const review = options.review && !obstacle ? await reviewAlone(workspace, { ...asking, onWarning }) : null;
    proof.notes.push(...place.notices);
    const isGuessed = (label: string) =>
      label === SETUP_LABEL ? config.guessed.setup : config.guessed.checks && config.checks.includes(label);
    return { base, baseName, head, files, checks, redOnBase, newlyRed, guessed: red.filter(isGuessed), proof, review };
  } finally {
    for (const { slot } of new Set([ofBase, place])) await removeWorktrees(repository, slot.path);
  }
}

function settingsAt(repository: Repository, base: string, shared: Omit<PoolOptions, "setup" | "copies">) {
  return new Pool({ ...shared, setup: [], copies: [] }).lend(
    base,
    { user: "", disposable: true },
    async ({ worktree }) => {
      const isIgnored = existsSync(join(repository.root, CONFIG_FILE)) && !existsSync(join(worktree.path, CONFIG_FILE));
      const notes = isIgnored
        ? [`settings come from the base, which has no ${CONFIG_FILE}; commit yours to have it used`]
        : [];
      return { config: loadConfig(worktree.path), notes };
    },
  );
}

/** Runs the checks on the change, and those that fail on the base too. Its code has both failed and passed the `unsteady`. */
async function runOnHead(
  { repository, config, base, head }: Comparison & { config: Config },
  files: string[],
  check: Checker,
  { onProgress }: ProveOptions,
  unsteady: string[] = [],
): Promise<Pick<Proven, "checks" | "redOnBase" | "newlyRed">> {
  const commands = allChecks(config);
  onProgress?.("running the checks");
  const watch = watchOptions(config, { cover: files });
  const ran = commands.length === 0 ? [] : await check(head, commands, { tolerated: [], watch, searchesTests: true });
  new KnownRuns(repository.commonDir).save(await treeOf(repository.git, head), ran);
  const run = (commit: string, repeat?: CheckOrder["repeat"]) => {
    onProgress?.(`running the checks ${commit === base ? "on the base" : "again"}`);
    return check(commit, commands, { tolerated: commands.map(labelOf), watch: watchOptions(config), repeat });
  };
  const trial = { repository, base, head, red: [], run };
  const checks = await verdictsOf(
    ran.map((each) => ({ ...each, flaky: each.flaky || unsteady.includes(each.label) })),
    trial,
  );
  const [redOnBase, newlyRed]: [string[], string[]] = [[], []];
  for (const result of checks.filter(({ passed }) => !passed)) {
    const onBase = await runOnBase(result.label, trial);
    // A setup that passes gives no result.
    if (onBase?.passed ?? result.label === SETUP_LABEL) continue;
    redOnBase.push(result.label);
    const before = new TestResults(onBase ? [onBase] : []);
    newlyRed.push(...failedTests(result).flatMap((test) => (before.outcomeOf(test) === "passed" ? nameOf(test) : [])));
  }
  return { checks, redOnBase, newlyRed };
}

function allChecks({ checks, final_checks }: Comparison["config"]): Command[] {
  return [...new Set([...checks, ...final_checks])].map(plainCommand);
}

function runningWith(config: Config, check: Checker, { onProgress }: ProveOptions): Running {
  return {
    checks: config.checks.map(plainCommand),
    finalChecks: config.final_checks.map(plainCommand),
    own: [],
    run(commit, commands, purpose, limitMs) {
      onProgress?.(`running ${purpose}`);
      const watch = watchOptions(config, { crosswise: true });
      return check(commit, commands, { tolerated: commands.map(labelOf), watch, limitMs });
    },
  };
}

async function mutate(
  comparison: Comparison,
  config: Config,
  ran: CheckResult[],
  check: Checker,
  { onProgress }: ProveOptions,
) {
  if (failedLabels(ran).length > 0) return { findings: [], notes: ["no mutant was tried, since a check is red"] };
  const watch = watchOptions(config);
  const run = (commit: string, commands: Command[], limitMs: number) =>
    check(commit, commands, { tolerated: commands.map(labelOf), limitMs, watch });
  return tryMutants(comparison, { checks: allChecks(config), ran, run, onProgress });
}

function whyNoReview(files: string[], secrets: Finding[]): string | null {
  if (secrets.length > 0) return "it would send the secret to a model";
  return files.length === 0 ? "nothing has changed" : null;
}

function notesOn(checks: CheckResult[]): string[] {
  return [
    ...describeHindrance(together(checks.map(({ hindrance }) => hindrance)))
      .split("\n")
      .filter(Boolean),
    ...checks.flatMap((result) => (result.passed && result.rewrote ? describeRewrite(result) : [])),
    ...(checks.length === 0 ? [`no checks were found; set \`checks\` in ${CONFIG_FILE}`] : []),
  ];
}
