import { existsSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { fileAt } from "../git/objects.ts";
import type { Repository } from "../git/repository.ts";
import { decode } from "../plan/encoding.ts";
import { PLANS_FOLDER } from "../plan/name.ts";
import type { Plan } from "../plan/plan.ts";
import type { PlanFile } from "../store/tasks.ts";
import { filesUnder, pathWithin } from "../system/files.ts";
import { draftsFolder } from "./read.ts";

const MOST_IN_FOLDER = 30;

/** Where a plan is, and whether `commit` holds this text of it. */
export async function placeOf(
  repository: Repository,
  given: string,
  text: string,
  commit: string,
): Promise<Omit<PlanFile, "fingerprint">> {
  const file = existsSync(given) ? realpathSync(given) : given;
  if (pathWithin(draftsFolder(repository), file) !== null) return placeOfDraft(repository, file);
  const path = pathWithin(repository.root, file);
  if (path === null) return { file, path: `${PLANS_FOLDER}/${basename(file)}`, ticks: "in-place", isOutside: true };
  const committed = await fileAt(repository.git, commit, path);
  // A checkout may have other line ends than the commit.
  const isCommitted = committed && decode(committed).text.replaceAll("\r", "") === text.replaceAll("\r", "");
  return { file, path, ticks: isCommitted ? "branch" : "in-place" };
}

export function placeOfDraft(repository: Repository, file: string): Omit<PlanFile, "fingerprint"> {
  return { file, path: `${PLANS_FOLDER}/${pathWithin(draftsFolder(repository), file)}`, ticks: "in-place" };
}

/** The paths of those of a plan's documents that exist in the user's checkout. */
export function documentsOf(root: string, place: Pick<PlanFile, "file">, plan: Plan): string[] {
  const beside = dirname(place.file);
  const files = plan.documents.flatMap((document) =>
    document.endsWith("/")
      ? documentsIn(resolve(beside, document))
      : ([beside, root].map((folder) => resolve(folder, document)).find(isFile) ?? []),
  );
  const paths = files.flatMap((file) => (file !== place.file && pathWithin(root, file)) || []);
  return [...new Set(paths.filter((path) => !path.startsWith(".git/")))];
}

function documentsIn(folder: string): string[] {
  const files = isFile(folder) ? [] : filesUnder(folder, /\.(?:md|json|ya?ml)$/);
  return files.filter(isFile).sort().slice(0, MOST_IN_FOLDER);
}

function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile();
}
