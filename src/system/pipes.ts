// Node gives a program sockets for its output. Linux cannot open those by name, so `echo a > /dev/stderr` would fail.
import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { closeSync, constants, openSync, rmSync } from "node:fs";
import { Socket } from "node:net";
import { join } from "node:path";
import { promisify } from "node:util";

export interface NamedPipe {
  path: string;
  stream: Socket;
  /** Removes it. Settles once all that was written has been read, which is never while a writer is left. */
  close(): Promise<void>;
}

/** Two named pipes in `folder`, for a shell to send its output and its errors to. */
export async function outputPipes(folder: string): Promise<NamedPipe[]> {
  const paths = ["out", "err"].map((name) => join(folder, `.pawl-${name}-${randomUUID()}`));
  await promisify(execFile)("/bin/sh", ["-c", 'command -p mkfifo -m 600 "$@"', "sh", ...paths], { env: {} });
  return paths.map((path) => {
    const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    // Without a writer, the stream would end before the shell has begun.
    const writer = openSync(path, constants.O_WRONLY);
    const stream = new Socket({ fd, writable: false });
    const closed = new Promise<void>((resolve) => stream.once("close", resolve));
    const close = () => {
      closeSync(writer);
      rmSync(path, { force: true });
      return closed;
    };
    return { path, stream, close };
  });
}
