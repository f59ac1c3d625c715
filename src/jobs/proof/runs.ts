import { KnownRuns } from "../../checks/known-runs.ts";
import { failedTests } from "../../checks/result.ts";
import { treeOf } from "../../git/objects.ts";
import { SETUP_LABEL } from "../../hosts/job-host.ts";
import { type Command, labelOf } from "../../plan/plan.ts";
import type { ChangedFile, ChangedFiles } from "../../proof/guard/change.ts";
import { changesTests, pathOf, type Sides, sidesOf } from "../../proof/sides.ts";
import { type CommandRun, TestResults } from "../../proof/test-results.ts";
import type { Comparison } from "./change.ts";
import { commitWithFiles, crosswiseCommit, type Pairing } from "./crosswise-commits.ts";

/** What has run on the head of a change, and how to run more. */
export interface Running {
  checks: Command[];
  /** A step's own commands, as far as they passed. */
  own: Command[];
  /** Slow checks that have run on the head too. They are not run crosswise. */
  finalChecks?: Command[];
  /** Runs commands once on a commit, watching their tests. `purpose` is for the log. */
  run(commit: string, commands: Command[], purpose: string, limitMs?: number): Promise<CommandRun[]>;
}

const PURPOSES = {
  head: "the checks",
  base: "the old tests on the old code",
  oldTestsOnNewCode: "the old tests on the new code",
  newTestsOnOldCode: "the new tests on the old code",
};

/** On the old code, a command gets this many times as long as on the new, and at least this share of a job's time. */
const OLD_CODE_LIMIT = { times: 10, share: 1 / 12 };

/** The runs that the proof of one change makes, with a note of each that could not be read. */
export class ProofRuns {
  readonly notes = new Set<string>();
  /** The labels of the commands that both failed and passed on one pairing. */
  readonly unsteady = new Set<string>();
  readonly #crossed = new Map<string, TestResults>();
  #sides!: Sides;
  #head = new TestResults([]);

  private constructor(
    readonly comparison: Comparison,
    readonly running: Running,
  ) {}

  static async open(comparison: Comparison, running: Running, files: ChangedFiles): Promise<ProofRuns> {
    const runs = new ProofRuns(comparison, running);
    runs.#head = await runs.on("head", [...running.checks, ...(running.finalChecks ?? []), ...running.own]);
    runs.#sides = await sidesOf(files, runs.#head);
    return runs;
  }

  get sides(): Sides {
    return this.#sides;
  }

  /** What all the commands gave on the head. */
  get head(): TestResults {
    return this.#head;
  }

  onHead(command: Command): CommandRun | undefined {
    return this.#head.runs.find(({ label }) => label === labelOf(command));
  }

  /** Whether a command named its tests on the head. */
  isReported(command: Command): boolean {
    return Boolean(this.onHead(command)?.report?.tests.length);
  }

  /** The commands' results on one end of the change, if they need not be run. */
  async known(end: "base" | "head", commands: Command[]): Promise<TestResults | null> {
    const { repository, [end]: commit } = this.comparison;
    const [cache, tree] = [new KnownRuns(repository.commonDir), await treeOf(repository.git, commit)];
    const found = commands.flatMap((command) => cache.find(tree, labelOf(command)) ?? []);
    return found.length === commands.length ? new TestResults(found) : null;
  }

  /** The same, but they run if they are not known, or `afresh`. */
  async on(end: "base" | "head", commands: Command[], { afresh = false } = {}): Promise<TestResults> {
    const known = await this.known(end, commands);
    if (known && !afresh) return known;
    const { repository, [end]: commit } = this.comparison;
    const runs = await this.#run(commit, commands, PURPOSES[end]);
    for (const label of changedVerdicts(known, runs))
      this.notes.add(`\`${label}\` both failed and passed with ${PURPOSES[end]}`);
    new KnownRuns(repository.commonDir).save(await treeOf(repository.git, commit), runs);
    return new TestResults(runs);
  }

  /** Runs commands on the head, with these texts in place of its files'. */
  async withFiles(files: Map<string, string>, commands: Command[]): Promise<CommandRun[]> {
    const { repository, head } = this.comparison;
    const commit = await commitWithFiles(repository.git, head, files);
    return this.running.run(commit, commands, "the checks with tests that must fail");
  }

  /** Each pairing is run once, unless `afresh`. */
  async crosswise(
    pairing: Pairing,
    commands: Command[],
    leftOut: string[],
    { afresh = false, sides = this.sides } = {},
  ): Promise<TestResults> {
    const { comparison } = this;
    const commit = await crosswiseCommit(comparison, sides, pairing, leftOut);
    const key = JSON.stringify([commit, commands.map(labelOf)]);
    const known = this.#crossed.get(key);
    const limitMs = pairing === "newTestsOnOldCode" ? this.#limitOnOldCode(commands) : undefined;
    const run = () => this.#run(commit, commands, PURPOSES[pairing], limitMs);
    const results = (!afresh && known) || new TestResults(await run(), leftOut);
    this.#crossed.set(key, results);
    for (const label of changedVerdicts(known, results.runs)) this.unsteady.add(label);
    if (results.runs.some(({ timedOut }) => timedOut)) return results;
    const pathIn = (file: ChangedFile) => (pairing === "oldTestsOnNewCode" ? file.before : file.after) ?? "";
    // Unchanged files are left out only to save time. A command may fail for want of them, as `pytest a && pytest b` does.
    const changed = leftOut.filter((path) => sides.tests.some((file) => pathIn(file) === path));
    const isCutShort =
      results.runs.some((run) => !run.passed && failedTests(run).length === 0) &&
      sides.tests.some((file) => pathIn(file) && results.inFile(pathIn(file)).length === 0);
    if (isCutShort && changed.length < leftOut.length)
      return this.crosswise(pairing, commands, changed, { afresh, sides });
    const concerned = [...sides.tests.map(pathOf), ...sides.spliced.map(({ path }) => path)];
    const isRead = results.all.length > 0 || concerned.some((file) => results.isBroken(file));
    const reported = commands.filter((command) => this.isReported(command)).map(labelOf);
    if (!isRead && results.runs.some(({ passed, label }) => !passed && reported.includes(label)))
      this.notes.add(`${PURPOSES[pairing]} could not be read: the command failed before any test ran`);
    // A command may stop at its first failure, as `a && b` does. The files that it never reached then get a run without those.
    const rest = sides.tests.filter((file) => !results.inFile(pathIn(file)).some(({ status }) => status === "failed"));
    const unreached = rest.filter(
      (file) =>
        this.#head.inFile(pathOf(file)).length > 0 &&
        file.before &&
        file.after &&
        results.inFile(pathIn(file)).length === 0,
    );
    if (unreached.length === 0 || rest.length === sides.tests.length) return results;
    const more = await this.crosswise(pairing, commands, leftOut, { afresh, sides: { ...sides, tests: rest } });
    return results.and(unreached.flatMap((file) => more.inFile(pathIn(file))));
  }

  /** The new tests come along, so that no command fails merely for want of its test file. */
  async onOldCode(commands: Command[]): Promise<CommandRun[]> {
    const { comparison, sides } = this;
    const commit = changesTests(sides)
      ? await crosswiseCommit(comparison, sides, "newTestsOnOldCode")
      : comparison.base;
    return this.#run(commit, commands, "the step's commands on the old code", this.#limitOnOldCode(commands));
  }

  /** A change that ends a hang comes with a test that hangs without it, which must not take up the night. */
  #limitOnOldCode(commands: Command[]): number {
    const longest = Math.max(...commands.map((command) => this.onHead(command)?.durationMs ?? 0));
    const jobMs = this.comparison.config.limits.job_minutes * 60_000;
    return Math.max(OLD_CODE_LIMIT.times * longest, OLD_CODE_LIMIT.share * jobMs);
  }

  async #run(commit: string, commands: Command[], purpose: string, limitMs?: number): Promise<CommandRun[]> {
    const runs = await this.running.run(commit, commands, purpose, limitMs);
    for (const { label, timedOut, ending } of runs)
      if (timedOut) this.notes.add(`\`${label}\` ${ending} with ${purpose}`);
    if (!runs.some(({ label }) => label === SETUP_LABEL)) return runs;
    this.notes.add(`${purpose} could not be run: the setup failed there`);
    return [];
  }
}

/** The labels of the commands that passed in one run on a tree, and failed in another. */
function changedVerdicts(earlier: TestResults | null | undefined, runs: readonly CommandRun[]): string[] {
  return runs.flatMap(({ label, passed }) =>
    earlier?.runs.some((run) => run.label === label && run.passed !== passed) ? label : [],
  );
}
