import { existsSync, statfsSync } from "node:fs";
import { PawlError } from "../errors.ts";

const SAYS_FULL = /No space left on device|ENOSPC|Disk quota exceeded|EDQUOT|disk is full/i;
/** A program that has run out of space often removes what it was writing. */
const NEARLY_FULL_BYTES = 512 << 20;
const FULL_BYTES = 64 << 10;

/** For a program that failed. It throws if that may be for want of space in one of these folders, which is no agent's fault. */
export function requireSpace(output: string, folders: (string | undefined)[]): void {
  for (const folder of folders) {
    if (!folder || !existsSync(folder)) continue;
    const { bavail, bsize, blocks, ffree, files } = statfsSync(folder);
    const hasRoom = bavail * bsize >= (SAYS_FULL.test(output) ? NEARLY_FULL_BYTES : FULL_BYTES);
    if (blocks > 0 && (!hasRoom || (files > 0 && ffree === 0)))
      throw new PawlError(
        "DISK_FULL",
        `The disk that holds ${folder} is full. Free some space, then run the same command.`,
      );
  }
}
