import type { Asked } from "../asked.ts";
import { type Finding, weakened } from "../finding.ts";
import type { ChangedFiles } from "./change.ts";
import { linesOf, onlyAdds } from "./scripts.ts";

/** A hook, one of its parts, or a helper in a folder that is only for hooks. */
const HOOK =
  /(?:^|\/)(?:(?:pre-commit|prepare-commit-msg|commit-msg|pre-push)(?:$|\.d\/)|(?:\.hooks|\.?git[-_]?hooks)\/(?!.*\.md$))/;
const HOOK_SETTINGS =
  /^(?:\.husky\/|\.?lefthook(?:[.-][^/]+$|\/)|\.pre-commit-config\.ya?ml$)|(?:^|\/)(?:\.(?:lintstaged|commitlint)rc|(?:lint-staged|commitlint)\.config)[^/]*$/;
const MANIFEST_KEYS = ["lint-staged", "nano-staged", "simple-git-hooks", "husky", "commitlint"];

/** Whether a tracked file decides what the git hooks let through. */
export function isHookFile(path: string): boolean {
  return HOOK.test(path) || HOOK_SETTINGS.test(path);
}

/** The commands that the hooks run, so that their scripts are guarded as the checks' are. `installed` are the texts of the user's own. */
export async function hookCommands(files: ChangedFiles, installed: string[]): Promise<string[]> {
  const tracked = (await files.paths("before")).filter(isHookFile);
  const texts = await Promise.all(
    tracked.map(async (path) => [path, (await files.text("before", path)) ?? ""] as const),
  );
  const manifest = (await files.text("before", "package.json")) ?? "";
  const lines = [
    ...texts.flatMap(([path, text]) => (HOOK.test(path) ? linesOf(text) : commandsInSettings(path, text))),
    ...MANIFEST_KEYS.flatMap((key) => commandsInSettings("package.json", valueIn(manifest, key))),
  ];
  // A hook often spells a script's path from the top of the checkout.
  return [...lines, ...installed.flatMap(linesOf)].map((line) => line.replace(/\$(?:\([^)]*\)|\{?\w+\}?)"?\//g, "./"));
}

/** In lint-staged's settings, any text that is no key may be a command. */
function commandsInSettings(path: string, text: string): string[] {
  const named = text.match(/(?<=^[\s-]*(?:entry|run):\s+).+/gm) ?? [];
  if (!/staged|package\.json/.test(path)) return named;
  const quoted = [...text.matchAll(/(["'`])((?:\\.|(?!\1)[^\\\n])*)\1(\s*:)?/g)].flatMap(([, , value = "", isKey]) =>
    isKey ? [] : value,
  );
  return [...quoted, ...(text.match(/(?<=^\s*- |: )[\w.].*/gm) ?? [])];
}

/** Hooks and their settings may gain lines, and newer versions. Once that has landed, it judges every later commit. */
export async function guardHooks(files: ChangedFiles, asked: Asked): Promise<Finding[]> {
  const findings = files.all.map(async ({ before: path, after }) => {
    if (!path || !(isHookFile(path) || path === "package.json")) return [];
    const [old, now] = await files.texts({ before: path, after: path });
    if (path === "package.json") return editedInManifest(old, now, asked);
    const isKept = after === path && old !== now && onlyAdds(rulesOf(old), rulesOf(now));
    if (isKept || asked.file("edit", path)) return [];
    return weakened(
      path,
      `${after === path ? "edits" : "removes"} the git ${HOOK.test(path) ? "hook" : "hooks' settings in"} ${path}`,
    );
  });
  return (await Promise.all(findings)).flat();
}

function rulesOf(text: string): string[] {
  return linesOf(text).flatMap((line) => (/^\s*rev:/.test(line) ? [] : line.trim().replace(/,$/, "")));
}

function editedInManifest(old: string, now: string, asked: Asked): Finding[] {
  return MANIFEST_KEYS.flatMap((key) => {
    if (
      onlyAdds(rulesOf(valueIn(old, key)), rulesOf(valueIn(now, key))) ||
      asked.setting([key], [key]) ||
      asked.file("loosen", "package.json")
    )
      return [];
    return weakened("package.json", `edits the git hooks' settings under "${key}" in package.json`, { names: [key] });
  });
}

function valueIn(manifest: string, key: string): string {
  try {
    return JSON.stringify(JSON.parse(manifest)[key], null, 1) ?? "";
  } catch {
    return "";
  }
}
