import { realpathSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { unescape as decodePath } from "node:querystring";
import { pathWithin } from "../system/files.ts";
import type { JobServices } from "./context.ts";

/** The target of a Markdown link, a link definition or an `<img>`. */
const IMAGE_LINK = /(?:\]\(<?|\]: +<?|\bsrc=["'])([^()<>"'\n]{1,300}?\.(?:png|jpe?g|gif|webp))(?=[\s)>"']|$)/gi;
const MOST_LINKED = 8;

/** The goal's images, and those that these parts of the plan link to in the repository or beside the plan. */
export function imagesFor({ driver, repository }: JobServices, ...parts: string[]): string[] {
  const { plan, record } = driver.task;
  const folders = [dirname(plan.file), repository.root];
  const linked = [...parts.join("\n").matchAll(IMAGE_LINK)].flatMap(([, link = ""]) => {
    const file = folders.map((folder) => realFile(join(folder, decodePath(link)))).find(Boolean);
    return file && folders.some((folder) => pathWithin(folder, file) !== null) ? file : [];
  });
  return [...new Set([...(record.planning?.images ?? []), ...[...new Set(linked)].slice(0, MOST_LINKED)])];
}

function realFile(path: string): string | null {
  try {
    return statSync(path).isFile() ? realpathSync(path) : null;
  } catch {
    return null;
  }
}
