import { noteRescue } from "../../engine/branch.ts";
import type { Driver } from "../../engine/driver.ts";
import type { Git } from "../../git/git.ts";
import { refFolder, rescueRef, setRef } from "../../git/refs.ts";
import { findJob } from "../../store/jobs.ts";
import type { Exchange, Listed } from "./exchange.ts";
import { jobOf } from "./protocol.ts";

export interface Sweeping {
  driver: Driver;
  git: Git;
  exchange: Exchange;
  taskKey: string;
  /** Makes sure that a call has ended. False if that cannot be done now. */
  end(call: string): Promise<boolean>;
}

/**
 * Clears up after a task's jobs that are over, whichever run made them. The refs on the remote are the list of their
 * calls: each is ended, any work in its reports that was not accepted is rescued, and only then do its refs go.
 */
export async function sweep(sweeping: Sweeping): Promise<void> {
  const { driver, exchange, taskKey, end } = sweeping;
  const calls = new Set((await exchange.list(taskKey)).map(({ call }) => call));
  const over = [...calls].filter((call) => (findJob(driver.db, jobOf(call))?.status ?? "running") !== "running");
  const ended = new Set((await Promise.all(over.map(async (call) => ((await end(call)) ? call : [])))).flat());
  if (ended.size === 0) return;
  // A worker sends what it has as it stops, so the list is read again.
  const parcels = (await exchange.list(taskKey)).filter(({ call }) => ended.has(call));
  await rescue(
    sweeping,
    parcels.filter(({ kind }) => kind === "report"),
  );
  await exchange.remove(parcels);
}

async function rescue({ driver, git, exchange }: Sweeping, parcels: Listed[]): Promise<void> {
  const { name } = driver.task;
  const folders = [refFolder("work", name), refFolder("rescue", name)];
  const held = new Set((await git.text(["for-each-ref", "--format=%(objectname)", ...folders])).split("\n"));
  for (const [parcel, commits] of await exchange.commitsOf(parcels)) {
    for (const commit of commits.filter((each) => !held.has(each))) {
      const step = findJob(driver.db, jobOf(parcel.call))?.step ?? null;
      noteRescue(driver, await setRef(git, rescueRef(name, commit), commit), step, "what was left on a worker");
      held.add(commit);
    }
  }
}
