import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { once } from "node:events";
import type { Socket } from "node:net";
import { Gate } from "../system/gate.ts";

export interface GitObject {
  id: string;
  type: string;
  content: Buffer;
}

/** Starts git with these arguments. */
type Start = (args: string[]) => ChildProcessWithoutNullStreams;
/** Explains why git ended, or did not start. */
type Explain = (stderr: string, error?: Error) => Error;

const FOUND = /^([\da-f]{40,}) (blob|tree|commit|tag) (\d+)$/;
/** Content past this is read and dropped. */
const MAX_BYTES = 1 << 28;
/** A process keeps to the folder that it started in, though another may have been put in its place. */
const LIFE_MS = 5000;

/** Reads a repository's objects through one `git cat-file`, since starting git costs more than a read does. */
export class ObjectReader {
  readonly #start: Start;
  readonly #explain: Explain;
  /** How long one read may take. A partial clone may have to fetch the object. */
  limitMs = 60_000;
  readonly #turns = new Gate(1);
  #batch: Batch | undefined;

  constructor(start: Start, explain: Explain) {
    this.#start = start;
    this.#explain = explain;
  }

  /** The object that a name such as `<commit>:<path>` gives, or null. */
  async read(name: string): Promise<GitObject | null> {
    if (name.includes("\0")) return null;
    // The process may have died since it was last asked, so a failure counts only if a new one fails too.
    return this.#turns.alone(() => this.#ask(name).catch(() => this.#ask(name)));
  }

  async #ask(name: string): Promise<GitObject | null> {
    if (!this.#batch?.isOpen) {
      const child = this.#start(["cat-file", "--batch", "-z"]);
      await once(child, "spawn").catch((error: Error) => Promise.reject(this.#explain("", error)));
      this.#batch = new Batch(child, this.#explain, this.limitMs);
    }
    return this.#batch.read(name);
  }
}

/** One `git cat-file --batch`. It ends when its input does: after `LIFE_MS`, or when Pawl ends in any way. */
class Batch {
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #explain: Explain;
  readonly #limitMs: number;
  readonly #chunks: AsyncIterator<Buffer>;
  readonly #ended: Promise<Error>;
  #unread: Buffer = Buffer.alloc(0);

  constructor(child: ChildProcessWithoutNullStreams, explain: Explain, limitMs: number) {
    let stderr = "";
    this.#child = child;
    this.#explain = explain;
    this.#limitMs = limitMs;
    this.#chunks = child.stdout[Symbol.asyncIterator]();
    this.#ended = new Promise((resolve) => child.once("close", () => resolve(explain(stderr))));
    child.stdin.on("error", () => {});
    child.stderr.setEncoding("utf8").on("data", (chunk: string) => {
      stderr = (stderr + chunk).slice(-2000);
    });
    setTimeout(() => child.stdin.end(), LIFE_MS).unref();
    // Between reads it must not keep Pawl alive. During one, the timer in `read` does.
    for (const handle of [child, ...([child.stdin, child.stdout, child.stderr] as Socket[])]) handle.unref();
  }

  get isOpen(): boolean {
    return this.#child.stdin.writable;
  }

  /** One read at a time. */
  async read(name: string): Promise<GitObject | null> {
    let limit: NodeJS.Timeout | undefined;
    const late = new Promise<never>((_, reject) => {
      limit = setTimeout(() => {
        this.#child.stdin.end();
        this.#child.kill("SIGKILL");
        reject(this.#explain(`it gave no answer in ${this.#limitMs / 1000}s`));
      }, this.#limitMs);
    });
    this.#child.stdin.write(`${name}\0`);
    return Promise.race([this.#reply(name), late]).finally(() => clearTimeout(limit));
  }

  async #reply(name: string): Promise<GitObject | null> {
    const header = await this.#line();
    const [, id, type, size] = FOUND.exec(header) ?? [];
    if (id && type) {
      const content = await this.#bytes(Number(size));
      await this.#line();
      return { id, type, content };
    }
    // Git repeats a name that it cannot find, with any line breaks that it has.
    const [first, ...further] = name.split("\n");
    if (header === first) for (const _ of further) await this.#line();
    return null;
  }

  async #line(): Promise<string> {
    while (!this.#unread.includes("\n")) this.#unread = Buffer.concat([this.#unread, await this.#next()]);
    return this.#take(this.#unread.indexOf("\n") + 1)
      .toString()
      .slice(0, -1);
  }

  async #bytes(count: number): Promise<Buffer> {
    const parts: Buffer[] = [];
    for (let taken = 0; taken < count; ) {
      if (this.#unread.length === 0) this.#unread = await this.#next();
      const part = this.#take(count - taken);
      if (taken < MAX_BYTES) parts.push(part);
      taken += part.length;
    }
    return Buffer.concat(parts);
  }

  #take(most: number): Buffer {
    const part = this.#unread.subarray(0, most);
    this.#unread = this.#unread.subarray(most);
    return part;
  }

  async #next(): Promise<Buffer> {
    const { value } = await this.#chunks.next().catch(() => ({ value: undefined }));
    if (value) return value;
    this.#child.stdin.end();
    throw await this.#ended;
  }
}
