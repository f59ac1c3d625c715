import { type CheckResult, failedTests } from "../checks/result.ts";
import { nameOf } from "../proof/test-results.ts";
import { type Checking, runIn } from "./checks-in-worktree.ts";
import { type CheckOrder, SETUP_LABEL } from "./job-host.ts";
import { describeLacking } from "./leftovers.ts";

/**
 * A check that fails has its failed tests tried again where they are: alone, since another check may have been in their
 * way, and unwatched. That is cheap, and mostly confirms the failure. But a pass there may be by what the first run left,
 * so it counts only if the whole check repeats it from the commit alone, in a new worktree.
 */
export async function runCheckOrder(order: CheckOrder, checking: Checking): Promise<CheckResult[]> {
  const { repeat } = order;
  const places = new Places(order, checking);
  if (repeat && repeat.times > 1 && (await places.usesSlot())) {
    // Each repeat gets a slot of its own.
    const again = (times: number) => runCheckOrder({ ...order, repeat: { ...repeat, times } }, checking);
    const results = await again(1);
    return results.at(-1)?.passed ? again(repeat.times - 1) : results;
  }
  const isFresh = order.fresh || (await places.usesSlot());
  const first = await (isFresh ? places.inNew({ isRepeat: false }) : places.inWarm());
  const isSetupInDoubt = isFresh && first.some(({ label }) => label === SETUP_LABEL);
  if (!first.some(({ flaky }) => flaky) && !isSetupInDoubt) return first;

  const failures = first.filter((result) => result.flaky || places.isRed(result));
  const second = await places.inNew();
  const watched = second.filter((result) => places.isRed(result) && (result.report || result.unread));
  const suspects = watched
    .map(({ label }) => label)
    .filter((label) => first.some((each) => each.flaky && each.label === label));
  return withFlakes(suspects.length > 0 ? await tryUnwatched(places, suspects) : second, failures);
}

/** The worktrees in which one order can be run. */
class Places {
  constructor(
    readonly order: CheckOrder,
    readonly checking: Checking,
  ) {}

  isRed = ({ passed, label }: CheckResult) => !passed && !this.order.tolerated.includes(label);

  /** What is named after a slot, such as a database, lies outside the worktree and keeps what other trees did to it. */
  usesSlot(): Promise<boolean> {
    return this.checking.pool.usesSlot(this.order.commit, this.order.commands);
  }

  inWarm(): Promise<CheckResult[]> {
    const { order, checking } = this;
    return checking.pool.lend(order.commit, { user: order.step ?? "", disposable: true }, async (lent) => {
      const results = await runIn(lent, order, checking, false);
      // What the first run left must help no later check either.
      if (results.some(({ flaky }) => flaky)) await lent.discard();
      return results;
    });
  }

  /** `plain` are the labels of the checks that are not to be watched this time. */
  async inNew({ isRepeat = true, plain = [] as string[] } = {}): Promise<CheckResult[]> {
    const { order, checking } = this;
    const how =
      plain.length > 0 ? { ...checking, unwatchable: new Set([...checking.unwatchable, ...plain]) } : checking;
    return checking.pool.lendNew(order.commit, await this.usesSlot(), async (lent) => {
      const results = await runIn(lent, order, how, isRepeat);
      const red = results.find(this.isRed);
      if (red) red.output += `\n\n${await describeLacking(lent.worktree, checking.pool.worktrees, red.output)}`;
      return results;
    });
  }
}

/** Marks each pass that was one of the `failures` on the same tree. */
function withFlakes(results: CheckResult[], failures: CheckResult[]): CheckResult[] {
  return results.map((result) => {
    const failure = result.passed && failures.find(({ label }) => label === result.label);
    if (!failure) return result;
    return { ...result, flaky: true, output: failure.output, flakyTests: failedTests(failure).map(nameOf) };
  });
}

/** These have failed whenever they were watched, and passed when they were not. If that repeats, the plain run decides. */
async function tryUnwatched(places: Places, labels: string[]): Promise<CheckResult[]> {
  const plain = await places.inNew({ plain: labels });
  if (plain.some(places.isRed)) return plain;
  const watched = await places.inNew();
  if (!watched.some(places.isRed)) return watched;
  for (const label of labels) places.checking.unwatchable.add(label);
  return plain;
}
