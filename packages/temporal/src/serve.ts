import { fileURLToPath } from "node:url";
import { Context } from "@temporalio/activity";
import { DefaultLogger, NativeConnection, Runtime, Worker } from "@temporalio/worker";
import { connectionOptions } from "./connection.ts";
import type { Lane, Server, Service } from "./contract.ts";
import { queueOf } from "./names.ts";

/** A metered server charges for each heartbeat. But a cancellation arrives only in the answer to one, so they are never rarer than this. */
const LONGEST_HEARTBEAT_MS = 5000;

export async function serve(server: Server, service: Service): Promise<void> {
  const { name, slots, signal } = service;
  Runtime.install({
    shutdownSignals: [],
    logger: new DefaultLogger("ERROR", ({ message }) => service.onWarning(message)),
    telemetryOptions: { logging: { filter: { core: "ERROR" }, forward: {} } },
  });
  const connection = await NativeConnection.connect(connectionOptions(server));
  const optionsFor = (lane: Lane) => ({
    connection,
    identity: name,
    namespace: server.namespace,
    taskQueue: queueOf(server.taskQueue, lane),
    activities: { job: (input: unknown) => attempt(service, input) },
    maxConcurrentActivityTaskExecutions: slots[lane],
    // Each attempt sets its own pace, which the SDK must not slow down.
    maxHeartbeatThrottleInterval: 300,
    // Otherwise the worker that runs a workflow keeps its activity, although others are idle.
    maxEagerActivityReservationsPerWorkflowTask: 0,
  });
  const workers = [
    await Worker.create({
      ...optionsFor("steps"),
      workflowBundle: { codePath: fileURLToPath(new URL("workflow.bundle.js", import.meta.url)) },
      // How long a workflow waits for the worker that last ran it, which may be dead.
      stickyQueueScheduleToStartTimeout: "2s",
    }),
    await Worker.create(optionsFor("landing")),
  ];
  const stop = () => {
    for (const worker of workers) if (worker.getState() === "RUNNING") worker.shutdown();
  };
  const runs = workers.map((worker) => worker.run().finally(stop));
  signal.addEventListener("abort", stop);
  if (signal.aborted) stop();
  else service.onReady();
  await Promise.allSettled(runs);
  await connection.close();
  await Promise.all(runs);
}

async function attempt({ handle }: Service, input: unknown): Promise<unknown> {
  const context = Context.current();
  const { info, cancellationSignal: signal } = context;
  const everyMs = Math.min((info.heartbeatTimeoutMs ?? Infinity) / 3, LONGEST_HEARTBEAT_MS);
  const timer = setInterval(() => context.heartbeat(), everyMs);
  try {
    return await handle({ id: info.workflowExecution?.workflowId ?? "", input, number: info.attempt, signal });
  } catch (error) {
    if (context.cancellationDetails?.cancelRequested) throw signal.reason;
    throw signal.aborted ? new Error("its worker stopped") : error;
  } finally {
    clearInterval(timer);
  }
}
