import type { LaunchOptions } from "../system/launch.ts";
import type { Forge } from "./forge.ts";

/** The forge of the repository in `cwd`. */
export async function openForge(options: LaunchOptions): Promise<Forge> {
  const { GitHub } = await import("./github/github.ts");
  return new GitHub(options);
}
