import type { Workspace } from "../api/view.ts";
import { openWorkspace } from "../api/workspace.ts";

/** The repository that the command was typed in. Its store is closed when the process ends. */
export function here(): Workspace {
  const workspace = openWorkspace(process.cwd(), process.env);
  process.once("exit", () => workspace.close());
  return workspace;
}
