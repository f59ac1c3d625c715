import { hostname } from "node:os";
import { runWorker } from "../../api/background.ts";
import { EXIT } from "../../errors.ts";
import { plural } from "../../text/phrases.ts";
import { positiveInteger } from "../arguments.ts";
import { here } from "../here.ts";
import { interruptible } from "../interrupt.ts";
import { paint, print } from "../paint.ts";
import { examples, type Program, type Reply, replying } from "../reply.ts";

/** Temporal's worker may never finish stopping while its server is gone. */
const STOP_MS = 60_000;

export function defineWorker(program: Program): void {
  program
    .command("worker")
    .description("do other machines' jobs in this clone, until stopped")
    .option("--temporal <address>", "the Temporal server, as host:port (default: from pawl.toml)")
    .option("-j, --jobs <n>", "steps to work on at once", positiveInteger)
    .option("--name <name>", "how status and reports name this worker (default: pid@host)")
    .addHelpText(
      "after",
      examples("pawl worker --temporal temporal.internal:7233", "pawl worker --jobs 8 --name big-box"),
    )
    .action(replying(worker));
}

/** Being stopped is a worker's only way to end, so it exits 0. */
async function worker(flags: { temporal?: string; jobs?: number; name?: string }): Promise<Reply> {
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
