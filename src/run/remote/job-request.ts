import { mkdirSync, writeFileSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import type { AgentConfig } from "../../config/schema.ts";
import { refFolder } from "../../git/refs.ts";
import type { Repository } from "../../git/repository.ts";
import type { JobHandle } from "../../hosts/job-host.ts";
import type { Copy } from "../../hosts/setup.ts";
import type { SecretGate } from "../../jobs/secrets/gate.ts";
import { pathWithin, readIfPresent } from "../../system/files.ts";
import type { Redact } from "../../text/redact.ts";
import type { AttachedFile, JobRequest, Order } from "./protocol.ts";

/** What is the same for all of a task's orders. */
export type Terms = Omit<JobRequest, "job" | "budgetUsd" | "order" | "documents" | "images" | "refs">;

export interface Sender {
  repository: Repository;
  terms: Terms;
  documents: Copy[];
  hideKeys: Redact;
  gate: SecretGate;
}

/** An order with all that it names on this machine, and the commits that must travel with it. */
export async function packRequest(
  { repository, terms, documents, hideKeys, gate }: Sender,
  job: JobHandle,
  given: Order,
): Promise<{ request: JobRequest; commits: string[] }> {
  const work = "work" in given ? given.work : null;
  const order = work ? { work: { ...work, agent: moved(work.agent, fromRoot(repository.root)) } } : given;
  const refs: JobRequest["refs"] = [];
  for (const [ref, commit] of work ? await rescuesIn(work.prompt, repository, terms.task) : [])
    if ((await gate.judge([commit], commitsIn(order))).length === 0) refs.push([ref, commit]);
  const request = {
    ...terms,
    job: job.id,
    budgetUsd: job.budgetUsd?.(),
    order,
    refs,
    // Latin-1 keeps every byte, whatever the document's own encoding is.
    documents: attach(documents, (bytes) => Buffer.from(hideKeys(bytes.toString("latin1")), "latin1")),
    images: attach(work?.images.map((from, index) => ({ from, to: `${index}/${basename(from)}` })) ?? []),
  };
  return { request, commits: [...commitsIn(order), ...refs.map(([, commit]) => commit)] };
}

/** The other end of `packRequest`: writes the attached files into `folder`, and gives the order in this machine's paths. */
export function unpackRequest({ order, documents, images }: JobRequest, root: string, folder: string) {
  const write = (kind: string, { path, base64 }: AttachedFile) => {
    const from = join(folder, kind, path);
    mkdirSync(dirname(from), { recursive: true });
    writeFileSync(from, base64, "base64");
    return from;
  };
  const copies: Copy[] = documents.map((document) => ({
    from: write("documents", document),
    to: document.path,
    kind: document.kind,
  }));
  if ("check" in order) return { order, copies };
  const agent = moved(order.work.agent, (program) => resolve(root, program));
  return { order: { work: { ...order.work, agent, images: images.map((image) => write("images", image)) } }, copies };
}

export function commitsIn(order: Order): string[] {
  if ("check" in order) return [order.check.commit];
  const { base, settingsFrom, edit } = order.work;
  return [base, settingsFrom, edit?.previous?.commit, edit?.merge, edit?.plan?.from].flatMap((commit) => commit ?? []);
}

function attach(files: Copy[], change = (bytes: Buffer) => bytes): AttachedFile[] {
  return files.flatMap(({ from, to, kind }) => {
    const bytes = readIfPresent(from);
    return bytes ? { path: to, kind, base64: change(bytes).toString("base64") } : [];
  });
}

/** A coder is told where an interrupted attempt's work is, so that ref must be on its machine. */
async function rescuesIn(prompt: string, { git }: Repository, task: string): Promise<JobRequest["refs"]> {
  const folder = refFolder("rescue", task);
  if (!prompt.includes(folder)) return [];
  const lines = (await git.text(["for-each-ref", "--format=%(refname) %(objectname)", folder])).split("\n");
  return lines.map((line) => line.split(" ") as [string, string]).filter(([ref]) => ref && prompt.includes(ref));
}

/** A program in the coordinator's checkout is the same program in a worker's. */
function moved(agent: AgentConfig | null, move: (program: string) => string): AgentConfig | null {
  if (!agent || agent.kind === "builtin") return agent;
  const [program, ...args] = agent.command ?? [];
  return program?.includes("/") ? { ...agent, command: [move(program), ...args] } : agent;
}

function fromRoot(root: string): (program: string) => string {
  return (program) => {
    const inner = isAbsolute(program) && pathWithin(root, program);
    return inner ? `./${inner}` : program;
  };
}
