import { existsSync } from "node:fs";
import { join } from "node:path";
import { KnownRuns } from "../../checks/known-runs.ts";
import type { CheckResult } from "../../checks/result.ts";
import { failedLabels } from "../../checks/result.ts";
import { loadConfig } from "../../config/config.ts";
import { CONFIG_FILE } from "../../config/parse.ts";
import type { Workspace } from "../../engine/workspace.ts";
import { treeOf } from "../../git/objects.ts";
import { requireRecentGit } from "../../git/repository.ts";
import { termsOf } from "../../hosts/boundary.ts";
import { describeHindrance, together } from "../../hosts/hindrance.ts";
import type { CheckOrder } from "../../hosts/job-host.ts";
import { SETUP_LABEL } from "../../hosts/job-host.ts";
import { Pool } from "../../hosts/pool.ts";
import { watchOptions } from "../../jobs/proof/change.ts";
import { proveChange } from "../../jobs/proof/prove-change.ts";
import { describeRewrite, runOnBase, verdictsOf } from "../../jobs/proof/verdict.ts";
import { openGate } from "../../jobs/secrets/gate.ts";
import { labelOf, plainCommand } from "../../plan/plan.ts";
import { lineNaming } from "../../proof/finding.ts";
import type { Proof } from "../../proof/proof.ts";
import { checkerFor, loneWorktree, removeWorktrees } from "../lone-checks.ts";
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
  const { slot, notices, shared } = await loneWorktree(repository);
  try {
    const bare = new Pool({ ...shared, setup: [], copies: [] });
    const config = await bare.lend(base, { user: "", disposable: true }, async ({ worktree }) =>
      loadConfig(worktree.path),
    );
    const check = await checkerFor(workspace, config, termsOf(config), shared, options);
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
    for (const label of red) {
      // A setup that passes gives no result.
      const passed = (await runOnBase(label, trial))?.passed ?? label === SETUP_LABEL;
      if (!passed) redOnBase.push(label);
    }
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
        label === SETUP_LABEL ? config.guessed.setup : config.guessed.checks && config.checks.includes(label),
      ),
      proof: { ...proof, findings: [...secrets, ...proof.findings], notes },
    };
  } finally {
    await removeWorktrees(repository, slot.path);
  }
}
