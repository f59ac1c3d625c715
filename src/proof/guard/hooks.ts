import type { Asked } from "../asked.ts";
import { type Finding, weakened } from "../finding.ts";
import type { ChangedFiles } from "./change.ts";
import { linesOf, onlyAdds } from "./scripts.ts";

const HOOK = /(?:^|\/)(?:pre-commit|prepare-commit-msg|commit-msg|pre-push)$/;
const HOOK_SETTINGS =
  /^(?:\.husky\/|\.?lefthook(?:[.-][^/]+$|\/)|\.pre-commit-config\.ya?ml$)|(?:^|\/)(?:\.(?:lintstaged|commitlint)rc|(?:lint-staged|commitlint)\.config)[^/]*$/;

/** Whether a tracked file decides what the git hooks let through. */
export function isHookFile(path: string): boolean {
  return HOOK.test(path) || HOOK_SETTINGS.test(path);
}

/** The commands that the tracked hooks run, so that their scripts are guarded as the checks' are. */
export async function hookCommands(files: ChangedFiles): Promise<string[]> {
  const hooks = (await files.paths("before")).filter((path) => HOOK.test(path));
  const texts = await Promise.all(hooks.map((path) => files.text("before", path)));
  return texts.flatMap((text) => linesOf(text ?? ""));
}

/** A tracked hook may gain lines. Once it has landed, it is the one that judges every later commit. */
export async function guardHooks(files: ChangedFiles, asked: Asked): Promise<Finding[]> {
  const findings = files.all.map(async ({ before: path, after }) => {
    if (!path || !HOOK.test(path) || asked.file("edit", path)) return [];
    const [old, now] = await files.texts({ before: path, after: path });
    if (after === path && old !== now && onlyAdds(linesOf(old), linesOf(now))) return [];
    return weakened(path, `${after === path ? "edits" : "removes"} the git hook ${path}`);
  });
  return (await Promise.all(findings)).flat();
}
