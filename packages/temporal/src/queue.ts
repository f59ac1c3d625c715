import { setMaxListeners } from "node:events";
import {
  Client,
  Connection,
  defaultPayloadConverter,
  isGrpcServiceError,
  WorkflowExecutionAlreadyStartedError,
  WorkflowNotFoundError,
} from "@temporalio/client";
import type { Payload } from "@temporalio/common";
import { connectionOptions } from "./connection.ts";
import type { Call, CallEvent, Queue, Server } from "./contract.ts";
import { FLAG, IS_FLAGGED, NOTE, WORKFLOW } from "./names.ts";

const DEADLINE_MS = 8000;
const NOT_FOUND = 5;
/** gRPC's CANCELLED, UNKNOWN, DEADLINE_EXCEEDED, RESOURCE_EXHAUSTED, ABORTED, INTERNAL and UNAVAILABLE. */
const PASSING = [1, 2, 4, 8, 10, 13, 14];

export async function connect(server: Server): Promise<Queue> {
  // Without the SDK's own retries, a failure comes at once and with its cause. The caller decides how long to go on.
  const connection = Connection.lazy({
    ...connectionOptions(server),
    interceptors: [],
    channelArgs: { "grpc.max_reconnect_backoff_ms": 5000 },
  });
  const queue = new TemporalQueue(connection, server);
  try {
    await queue.reach();
    return queue;
  } catch (error) {
    await queue.close();
    throw isGrpcServiceError(error) ? new Error(error.details, { cause: error }) : error;
  }
}

/** Each call is a workflow of the same id. */
class TemporalQueue implements Queue {
  readonly #connection: Connection;
  readonly #client: Client;
  readonly #server: Server;
  readonly #closing = new AbortController();

  constructor(connection: Connection, server: Server) {
    this.#connection = connection;
    this.#client = new Client({ connection, namespace: server.namespace });
    this.#server = server;
    setMaxListeners(0, this.#closing.signal);
  }

  async reach(): Promise<void> {
    const { namespace } = this.#server;
    await this.#promptly(() => this.#connection.workflowService.describeNamespace({ namespace }));
  }

  async submit(workflowId: string, call: Call): Promise<void> {
    const { taskQueue } = this.#server;
    try {
      await this.#promptly(() =>
        this.#client.workflow.start(WORKFLOW, {
          workflowId,
          taskQueue,
          args: [call],
          workflowIdConflictPolicy: "USE_EXISTING",
          workflowIdReusePolicy: "ALLOW_DUPLICATE_FAILED_ONLY",
        }),
      );
    } catch (error) {
      if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
    }
  }

  async *follow(workflowId: string, signal: AbortSignal): AsyncIterable<CallEvent> {
    const request = { namespace: this.#server.namespace, execution: { workflowId }, waitNewEvent: true };
    let nextPageToken: Uint8Array | undefined;
    do {
      const page = await this.#unless(signal, () =>
        this.#connection.workflowService.getWorkflowExecutionHistory({ ...request, nextPageToken }),
      );
      for (const event of page.history?.events ?? []) {
        const signalled = event.workflowExecutionSignaledEventAttributes;
        const completed = event.workflowExecutionCompletedEventAttributes;
        const failure = event.workflowExecutionFailedEventAttributes?.failure;
        if (signalled?.signalName === NOTE.name) yield { type: "note", note: dataOf(signalled.input) };
        if (completed) return yield { type: "result", result: dataOf(completed.result) };
        if (failure) return yield { type: "failure", reason: (failure.cause ?? failure).message ?? "" };
      }
      nextPageToken = page.nextPageToken;
    } while (nextPageToken?.length);
    yield { type: "failure", reason: "it was cancelled or terminated" };
  }

  post(id: string, note: unknown): Promise<void> {
    return this.#promptly(() => this.#client.workflow.getHandle(id).signal(NOTE, note));
  }

  flag(id: string): Promise<void> {
    return this.#promptly(() => this.#client.workflow.getHandle(id).signal(FLAG));
  }

  isFlagged(id: string): Promise<boolean> {
    return this.#promptly(() => this.#client.workflow.getHandle(id).query(IS_FLAGGED));
  }

  async cancel(id: string): Promise<void> {
    await this.#promptly(() => this.#client.workflow.getHandle(id).cancel());
  }

  async terminate(id: string): Promise<void> {
    await this.#promptly(() => this.#client.workflow.getHandle(id).terminate("Pawl no longer wants this job"));
  }

  /** The server lists a dead worker among a queue's pollers for minutes, but only a live one can answer a query. */
  probe(id: string): ReturnType<Queue["probe"]> {
    return this.isFlagged(id).then(
      () => "answered",
      () =>
        this.reach().then(
          () => "no-worker",
          () => "no-server",
        ),
    );
  }

  classify(error: unknown): ReturnType<Queue["classify"]> {
    if (error instanceof WorkflowNotFoundError) return "unknown-call";
    if (!isGrpcServiceError(error)) return error instanceof Error ? this.classify(error.cause) : "lasting";
    if (error.code === NOT_FOUND) return "unknown-call";
    return PASSING.includes(error.code) ? "passing" : "lasting";
  }

  close(): Promise<void> {
    this.#closing.abort();
    return this.#connection.close();
  }

  #promptly<T>(request: () => Promise<T>): Promise<T> {
    return this.#connection.withDeadline(Date.now() + DEADLINE_MS, () => this.#unless(this.#closing.signal, request));
  }

  /** Each request gets a signal of its own, since the SDK never takes its listener off one. */
  async #unless<T>(signal: AbortSignal, request: () => Promise<T>): Promise<T> {
    signal.throwIfAborted();
    const own = new AbortController();
    const abort = () => own.abort();
    signal.addEventListener("abort", abort);
    try {
      return await this.#connection.withAbortSignal(own.signal, request);
    } finally {
      signal.removeEventListener("abort", abort);
    }
  }
}

function dataOf(data: { payloads?: Payload[] | null } | null | undefined): unknown {
  const [payload] = data?.payloads ?? [];
  return payload && defaultPayloadConverter.fromPayload(payload);
}
