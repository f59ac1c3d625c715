import { existsSync, realpathSync } from "node:fs";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";

/** The folder that the build fills. The command, the library and their chunks all lie directly in it. */
export const DIST = dirname(fileURLToPath(import.meta.url));

/** Whether this process is Pawl's own, and no program that uses the library. */
export function isCommand(): boolean {
  const [, script = ""] = process.argv;
  return existsSync(script) && dirname(realpathSync(script)) === DIST;
}
