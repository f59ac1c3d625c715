// A program on PATH may be only a link, into a folder that the boundary hides or into the user's checkout.
import { existsSync, mkdirSync, readdirSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { findProgram, pathWithin } from "../files.ts";

export interface LinkedProgram {
  name: string;
  link: string;
  target: string;
}

/** The system's own folders hold hundreds of links, and none of the user's. */
const SYSTEMS = /^\/(?:usr\/)?s?bin\/?$|^\/nix\/store\//;

export function linkedPrograms(env: NodeJS.ProcessEnv): LinkedProgram[] {
  const folders = new Set(env.PATH?.split(delimiter).filter((folder) => isAbsolute(folder) && !SYSTEMS.test(folder)));
  return [...folders].flatMap((folder) => {
    try {
      const links = readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isSymbolicLink());
      return links
        .map(({ name }) => ({ name, link: join(folder, name) }))
        .flatMap(({ name, link }) => (existsSync(link) ? { name, link, target: realpathSync.native(link) } : []));
    } catch {
      return [];
    }
  });
}

/** Those that PATH finds first and that lead into a checkout, as after `npm link`, with their paths in it. */
export function programsOfProject(
  env: NodeJS.ProcessEnv,
  all: LinkedProgram[],
  checkouts: string[],
): Map<string, string> {
  const isOutside = (path: string) => checkouts.every((checkout) => pathWithin(checkout, path) === null);
  return new Map(
    all.flatMap(({ name, link, target }) => {
      const inner = checkouts.map((checkout) => pathWithin(checkout, target)).find(Boolean);
      return inner && isOutside(link) && findProgram(name, env) === link ? [[name, inner] as const] : [];
    }),
  );
}

/** Fills a folder with links to the worktree's own versions of those. */
export function linkPrograms(programs: Map<string, string>, worktree: string, folder: string): void {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
  for (const [name, path] of programs) symlinkSync(join(worktree, path), join(folder, name));
}
