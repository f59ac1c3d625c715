import { Workspace } from "../engine/workspace.ts";

/** The repository around a folder. A face holds it, and hands it to the other functions here. */
export function openWorkspace(cwd: string, env: NodeJS.ProcessEnv): Workspace {
  return new Workspace(cwd, env);
}

export { isInBackground } from "../system/processes.ts";
