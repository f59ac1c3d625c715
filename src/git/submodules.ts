import { existsSync } from "node:fs";
import { join } from "node:path";
import { Git } from "./git.ts";
import { NO_HOOKS, type Worktree } from "./worktree.ts";

const CLONE_MS = 30 * 60_000;

/** Checks out the submodules, from the user's own clones where there are any, so that no network is needed. */
export async function updateSubmodules({ git, path, repository }: Worktree): Promise<void> {
  if (!existsSync(join(path, ".gitmodules"))) return;
  const keys = await git.ask(["config", "--file", ".gitmodules", "--name-only", "--get-regexp", "\\.url$"]);
  const settings = (keys?.split("\n") ?? []).flatMap((key) => {
    const clone = join(repository.commonDir, "modules", key.slice("submodule.".length, -".url".length));
    return existsSync(clone) ? [`${key}=${clone}`, "protocol.file.allow=always"] : [];
  });
  const update = ["submodule", "update", "--init", "--recursive", "--force", "--quiet"];
  await new Git(path, git.env, [NO_HOOKS, ...settings]).text(update, { timeoutMs: CLONE_MS });
  await git.text(["submodule", "--quiet", "foreach", "--recursive", "git clean --quiet -ffd"]);
}
