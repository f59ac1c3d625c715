import { existsSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

/** The folder that the build fills. The command, the library and their chunks all lie directly in it. */
export const DIST = dirname(fileURLToPath(import.meta.url));

/** Starts this same Pawl again, whether this process is the command or a program that uses the library. */
export const PAWL_COMMAND = [process.execPath, join(DIST, "pawl.cjs")] as const;

export function isCommand(): boolean {
  const [, script = ""] = process.argv;
  return existsSync(script) && realpathSync(script) === PAWL_COMMAND[1];
}
