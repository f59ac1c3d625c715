import { lstatSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import type { CheckResult } from "../checks/result.ts";
import type { Worktree } from "../git/worktree.ts";
import { tempFolderOf } from "../system/boundary/temp.ts";
import { filesUnder, pathWithin, withoutLinks } from "../system/files.ts";
import type { Redact } from "../text/redact.ts";

type Picture = NonNullable<CheckResult["pictures"]>[number];

const ENDINGS = ["png", "jpg", "jpeg", "gif", "webp", "svg"];
const SIGNATURES: [type: string, start: RegExp][] = [
  ["image/png", /^\x89PNG/],
  ["image/jpeg", /^\xff\xd8\xff/],
  ["image/gif", /^GIF8/],
  ["image/webp", /^RIFF.{4}WEBP/s],
  ["image/svg+xml", /<svg[\s>]/],
];
/** For one command. A worker's whole report must fit in a message of 2 MB. */
const MOST = { pictures: 4, bytes: 1_200_000 };

/** Call the function that it gives when a command has ended. That gives the pictures which the command wrote. */
export async function watchPictures(worktree: Worktree, redact: Redact): Promise<() => Promise<Picture[]>> {
  const before = await stampsOfPictures(worktree);
  return async () => {
    const pictures: Picture[] = [];
    let room = MOST.bytes;
    for (const [path, { size, ctimeMs }] of await stampsOfPictures(worktree)) {
      if (before.get(path)?.ctimeMs === ctimeMs || size > room || pictures.length === MOST.pictures) continue;
      const picture = readPicture(path, redact);
      if (!picture) continue;
      pictures.push(picture);
      room -= size;
    }
    return pictures;
  };
}

/** Pawl reads these with the user's rights, so no link may lead it to a file that the job could not read. */
async function stampsOfPictures({ git, path }: Worktree) {
  const patterns = [...ENDINGS.map((ending) => `:(icase)*.${ending}`), ":!*node_modules/*"];
  const inTree = await git.list(["ls-files", "-z", "--cached", "--others", "--", ...patterns]);
  const temp = tempFolderOf(path);
  const inTemp = temp ? filesUnder(temp, new RegExp(`\\.(?:${ENDINGS.join("|")})$`, "i")) : [];
  const roots = [path, temp ?? path].map(withoutLinks);
  return new Map(
    [...inTree.map((name) => join(path, name)), ...inTemp].flatMap((file) => {
      const stats = lstatSync(file, { throwIfNoEntry: false });
      const isOwn = stats?.isFile() && roots.some((root) => pathWithin(root, withoutLinks(file)) !== null);
      return stats && isOwn ? [[file, stats] as const] : [];
    }),
  );
}

function readPicture(path: string, redact: Redact): Picture | null {
  const bytes = readFileSync(path);
  const [type] = SIGNATURES.find(([, start]) => start.test(bytes.toString("latin1", 0, 1000))) ?? [];
  if (!type) return null;
  const shown = type === "image/svg+xml" ? Buffer.from(redact(bytes.toString())) : bytes;
  return { name: basename(path), type, base64: shown.toString("base64") };
}
