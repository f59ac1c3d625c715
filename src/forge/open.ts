import type { LaunchOptions } from "../system/launch.ts";
import type { Forge } from "./forge.ts";
import { GitHub } from "./github/github.ts";

/** The forge of the repository in `cwd`. */
export function openForge(options: LaunchOptions): Forge {
  return new GitHub(options);
}
