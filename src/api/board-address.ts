import { randomBytes } from "node:crypto";
import { mkdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Workspace } from "../engine/workspace.ts";
import { privateFolder } from "../system/environment.ts";
import { readIfPresent, writeAtomically } from "../system/files.ts";
import { isAlive, processName } from "../system/processes.ts";

export interface BoardAddress {
  /** 0 if there has been no board yet. */
  port: number;
  secret: string;
}

export function newSecret(): string {
  return randomBytes(24).toString("base64url");
}

/** Where this repository's board last was, so that a page that is still open finds it again. */
export function lastAddress(workspace: Workspace): BoardAddress {
  const [, port = 0, secret = newSecret()] = /^(\d+) (\S{32})$/m.exec(String(readIfPresent(fileOf(workspace)))) ?? [];
  return { port: Number(port), secret };
}

/** The address of a board that is still running is not replaced, since its pages will look for it there. */
export function keepAddress(workspace: Workspace, { port, secret }: BoardAddress): void {
  const [, holder = null] = String(readIfPresent(fileOf(workspace))).split("\n");
  if (isAlive(holder)) return;
  mkdirSync(dirname(fileOf(workspace)), { recursive: true, mode: 0o700 });
  writeAtomically(fileOf(workspace), `${port} ${secret}\n${processName(process.pid)}\n`);
}

function fileOf({ env, repository }: Workspace): string {
  return join(privateFolder(env), "boards", basename(repository.poolFolder));
}
