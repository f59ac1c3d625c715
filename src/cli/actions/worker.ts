import { hostname } from "node:os";
import { EXIT } from "../../errors.ts";
import { runWorker } from "../../modes/remote/worker.ts";
import { plural } from "../../text/phrases.ts";
import { here } from "../here.ts";
import { interruptible } from "../interrupt.ts";
import { paint, print } from "../paint.ts";
import type { Reply } from "../reply.ts";

/** Temporal's worker may never finish stopping while its server is gone. */
const STOP_MS = 60_000;

/** Being stopped is a worker's only way to end, so it exits 0. */
export async function worker(flags: { temporal?: string; jobs?: number; name?: string }): Promise<Reply> {
  const workspace = here();
  const name = flags.name?.trim() || `${process.pid}@${hostname()}`;
  const say = (type: "note" | "warning", text: string) => {
    const message = workspace.redact(text);
    const time = paint("dim", new Date().toTimeString().slice(0, 8));
    print(process.stderr, `${time}  ${type === "warning" ? paint("yellow", message) : message}`);
  };
  const giveUp = () => {
    say("warning", "stopping took too long; the next worker in this clone clears up after this one");
    process.exit(EXIT.failed);
  };
  const jobs = await interruptible((signal) => {
    signal.addEventListener("abort", () => setTimeout(giveUp, STOP_MS).unref());
    return runWorker(workspace, { name, address: flags.temporal, jobs: flags.jobs, signal, say });
  });
  return { data: { name, jobs }, text: () => `${name} has stopped, after ${plural(jobs, "job")}.` };
}
