import type { Activity } from "../../agents/agent.ts";
import type { ErrorCode } from "../../error-codes.ts";
import type { BoundaryTerms } from "../../hosts/boundary.ts";
import type { CheckOrder, WorkOrder } from "../../hosts/job-host.ts";
import type { Copy } from "../../hosts/setup.ts";
import type { Usage } from "../../store/spending.ts";

/** A worker refuses a ticket of another version. Raise it with any change to these shapes, or to orders and reports. */
export const PROTOCOL = 3;

/** Data of any size, in a commit on the git remote. The commit's parents are the code that it speaks of. */
export interface Parcel {
  ref: string;
  commit: string;
}

/** All that Temporal is given of an order. */
export interface Ticket {
  protocol: number;
  parcel: Parcel;
}

/** All that Temporal is given of a report. An error stops the run. */
export type Receipt = { worker: string } & ({ parcel: Parcel } | { error: { code: ErrorCode; message: string } });

export type Order = { work: WorkOrder } | { check: CheckOrder };

/** An order, with what a worker must know in order to do it as the coordinator would. It holds no secret. */
export interface JobRequest {
  job: number;
  order: Order;
  task: string;
  /** Tells the task from those of other coordinators. */
  taskKey: string;
  setup: string[];
  /** Only names: the files are the worker's own. */
  copy: string[] | undefined;
  boundary: BoundaryTerms;
  checkJobs: number | undefined;
  jobMs: number;
  silenceMs: number;
  /** The job's share of the task's budget. */
  budgetUsd: number | undefined;
  /** The hooks that a commit runs on the coordinator. */
  hooks: string[];
  /** The plan and its documents, as far as no commit holds them. */
  documents: AttachedFile[];
  images: AttachedFile[];
  /** Refs that the prompt names, with their commits. */
  refs: [ref: string, commit: string][];
}

export interface AttachedFile {
  path: string;
  base64: string;
  kind?: Copy["kind"];
}

/** News from a job that is under way. */
export interface JobUpdate {
  worker: string;
  attempt: number;
  /** Names one worker's go at the job. Its updates are numbered from 1, so that a repeat can be ignored. */
  source: string;
  number: number;
  usage: Usage[];
  activity: Activity[];
}

/** Names a workflow, and the folder of refs that goes with it. One job may make several calls. */
export function callId(taskKey: string, job: number, name: string): string {
  return `${taskKey}/${job}/${name}`;
}

export function jobOf(callId: string): number {
  return Number(callId.split("/").at(-2));
}
