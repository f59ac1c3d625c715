import { openProjectRoadmap } from "../api/roadmap.ts";
import { openWorkspace } from "../api/workspace.ts";
import type { Workspace } from "../engine/workspace.ts";
import type { Roadmap } from "../tasks/roadmap/roadmap.ts";

/** The repository that the command was typed in. Its store is closed when the process ends. */
export function here(): Workspace {
  const workspace = openWorkspace(process.cwd(), process.env);
  process.once("exit", () => workspace.close());
  return workspace;
}

/** The roadmap of the project that the command was typed in, which may have no repository. */
export async function roadmapHere(): Promise<Roadmap> {
  const roadmap = await openProjectRoadmap(process.cwd(), process.env);
  process.once("exit", () => roadmap.workspace?.close());
  return roadmap;
}
