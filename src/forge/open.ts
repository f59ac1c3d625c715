import type { Location } from "../git/locate.ts";
import type { LaunchOptions } from "../system/launch.ts";
import type { Forge } from "./forge.ts";
import { GitHub } from "./github/github.ts";
import { QuietTime } from "./quiet.ts";

export function openForge({ root, commonDir }: Location, options: Omit<LaunchOptions, "cwd">): Forge {
  return new GitHub({ ...options, cwd: root }, new QuietTime(commonDir));
}
