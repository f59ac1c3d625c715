import { cpSync, existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { withoutDoubledMark } from "../git/message.ts";
import { commitTree, readCommit } from "../git/objects.ts";
import { setRef } from "../git/refs.ts";
import { addSetting, inThrowaway, takeBack, throwawayOf } from "../git/throwaway.ts";
import { literal, type Worktree } from "../git/worktree.ts";
import { Asked } from "../proof/asked.ts";
import { isHookFile } from "../proof/guard/hooks.ts";
import type { StepText } from "../proof/request-lines.ts";
import { requireSpace } from "../system/disk.ts";
import { findOutside, isExecutable, pathWithin, readIfPresent } from "../system/files.ts";
import { runShell } from "../system/launch.ts";
import { oneLine } from "../text/inert.ts";
import { shellWord } from "../text/phrases.ts";
import { type CommandSite, commandOptions } from "./commands.ts";
import { describeHindrance, hindranceOf } from "./hindrance.ts";
import type { Refusal } from "./job-host.ts";

export interface Draft {
  message: string;
  /** The branch that the hooks find themselves on. */
  branch: string;
  /** The commit whose hooks judge the change, but for those that one of these steps asks to have edited. */
  hooksFrom: string;
  asked: StepText[];
  /** A ref to hold the work meanwhile. A hook that is killed may leave it in a stash that is thrown away. */
  ref?: string;
}

/** Those that `git commit` runs for a person. */
const COMMIT_HOOKS = ["pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"];
/** A formatter fixes files and fails, and a second one may then fix what the first wrote. */
const MOST_TRIES = 3;
const IS_MISSING = /no such file|not found|ENOENT|does not exist|(?:can(?:no|')t|could not) (?:open|find|load)/i;

/**
 * Has the user's hooks judge what is staged. They run in a throwaway repository, so the commit is the caller's to make,
 * of the index as they leave it. Gives the message as they leave it, or their refusal. Null if there are no hooks.
 */
export async function runHooks(site: CommandSite, draft: Draft): Promise<{ message: string } | Refusal | null> {
  const { worktree } = site;
  const { git, path: root } = worktree;
  const folder = resolve(root, await worktree.withHooks.text(["rev-parse", "--git-path", "hooks"]));
  const inner = pathWithin(root, folder);
  if (inner === null && hooksIn(folder).length === 0) return null;
  const edited = await editedHooks(worktree, draft, inner);
  const staged = await git.text(["write-tree"]);
  if (draft.ref)
    await setRef(
      git,
      draft.ref,
      await commitTree(git, { tree: staged, parents: [await worktree.head()], message: "Unfinished work\n" }),
    );
  await restore(worktree, draft.hooksFrom, edited);
  if (inner) await renewGenerated(worktree, inner, draft.hooksFrom);
  try {
    return hooksIn(folder).length > 0 ? await commitTakingFixes(site, draft, folder) : null;
  } finally {
    await restore(worktree, staged, edited);
  }
}

async function commitTakingFixes(site: CommandSite, draft: Draft, folder: string) {
  const { git } = site.worktree;
  const state = () => Promise.all([git.text(["write-tree"]), git.text(["diff", "--binary", "--no-ext-diff"])]);
  for (let tries = 1; ; tries++) {
    const before = await state();
    const result = await inThrowaway(site.worktree, () => commit(site, draft, folder), draft.branch);
    if (typeof result === "string") {
      const { tree, message } = await readCommit(git, result);
      await git.text(["read-tree", "--reset", tree]);
      return { message: withoutDoubledMark(draft.message, message) };
    }
    if (tries === MOST_TRIES || String(await state()) === String(before)) return result;
    await git.text(["add", "--update"]);
  }
}

/** Gives the commit, or a hook's refusal. */
async function commit(site: CommandSite, { message }: Draft, folder: string): Promise<string | Refusal> {
  const { worktree, boundary } = site;
  showHooks(worktree, folder);
  const file = join(throwawayOf(worktree), "PAWL_MESSAGE");
  writeFileSync(file, message);
  const args = ["commit", "--quiet", "--allow-empty", "--no-gpg-sign", "--cleanup=whitespace", "--file", file];
  const options = commandOptions(site, "git commit", { hooks: folder });
  const settings = ["-c", `core.hooksPath=${wrapHooks(worktree, folder, options.env)}`];
  const program = findOutside("git", worktree.path, options.env) ?? "git";
  const line = `exec ${[program, ...settings, ...args].map(shellWord).join(" ")}`;
  const { code, output, timedOut } = await runShell(line, {
    ...options,
    scratch: options.env.TMPDIR,
    maxChars: 12_000,
  });
  options.signal?.throwIfAborted();
  const head = await takeBack(worktree);
  if (code === 0 && head) return head;
  requireSpace(output, [options.cwd, options.env.TMPDIR]);
  const evidence = options.redact(output);
  if (code !== 1 && !timedOut) throw worktree.git.failure(args, { stderr: evidence });
  const hindrance = hindranceOf(boundary, options, "", { passed: false, output: evidence });
  const summary = `a git hook ${timedOut ? "ran out of time" : "refused the commit"}`;
  const lacking = await lackingHelper(worktree, output);
  if (lacking) {
    const fix = `Add the command that makes it to \`setup\` in pawl.toml, or list it there: copy = ${JSON.stringify([lacking])}`;
    const cause = `it needs ${lacking}, which git ignores, so a worktree lacks it`;
    return { kind: "denied", summary: `${summary}: ${cause}. ${fix}`, evidence };
  }
  const scripts = hooksIn(folder)
    .map((name) => readIfPresent(join(folder, name)))
    .join("\n");
  // No coder can open a folder, or hand a hook a variable that it asks for.
  return hindrance && (hindrance.refused.length > 0 || hindrance.variables.some((name) => scripts.includes(name)))
    ? { kind: "denied", summary: `${summary}. ${oneLine(describeHindrance(hindrance), 600)}`, evidence }
    : {
        kind: "hook",
        summary,
        evidence: [evidence, hindrance && describeHindrance(hindrance)].filter(Boolean).join("\n"),
      };
}

/** A file that a hook says is missing, and that only the user's checkout has. No coder could commit it. */
async function lackingHelper({ path: root, repository }: Worktree, output: string): Promise<string | null> {
  const lines = output.split("\n").filter((line) => IS_MISSING.test(line));
  const words = lines.flatMap((line) => line.replaceAll(`${root}/`, "./").match(/[\w.@/-]*\w/g) ?? []);
  for (const word of new Set(words)) {
    const path = pathWithin(root, resolve(root, word));
    if (!path || existsSync(join(root, path)) || !existsSync(join(repository.root, path))) continue;
    if ((await repository.git.ask(["check-ignore", "--quiet", "--", path])) !== null) return path;
  }
  return null;
}

/** A hook may ask git where the hooks are, and run others that it finds there. */
export function showHooks(worktree: Worktree, folder: string): void {
  const usual = join(worktree.repository.commonDir, "hooks");
  const isWanted = (path: string) => !path.endsWith(".sample") && existsSync(path);
  if (existsSync(usual))
    cpSync(usual, join(throwawayOf(worktree), "hooks"), { recursive: true, dereference: true, filter: isWanted });
  if (folder !== usual) addSetting(worktree, "core.hookspath", folder);
}

function hooksIn(folder: string): string[] {
  const names = existsSync(join(folder, "/")) ? readdirSync(folder) : [];
  return names.filter((name) => COMMIT_HOOKS.includes(name) && isExecutable(join(folder, name)));
}

/** The hooks and their settings, as far as the change has touched them unasked. */
async function editedHooks({ git }: Worktree, { hooksFrom, asked }: Draft, folder: string | null): Promise<string[]> {
  const changed = await git.list(["diff", "--cached", "--name-only", "--no-renames", "-z", hooksFrom]);
  const requests = new Asked(asked);
  const isHook = (path: string) => isHookFile(path) || COMMIT_HOOKS.some((name) => path === join(folder ?? "/", name));
  return changed.filter((path) => isHook(path) && !requests.file("edit", path));
}

async function restore({ git }: Worktree, source: string, paths: string[]): Promise<void> {
  if (paths.length > 0)
    await git.text(["restore", "--staged", "--worktree", "--source", source, "--", ...paths.map(literal)]);
}

/** A folder of hooks that git ignores, as husky's, could be edited in no diff. So it is the user's own that runs. */
export async function renewGenerated(
  { git, path, repository }: Worktree,
  folder: string,
  commit: string,
): Promise<void> {
  const users = join(repository.root, folder);
  if (repository.root !== path && existsSync(users) && !(await git.objects.read(`${commit}:${folder}`)))
    cpSync(users, join(path, folder), { recursive: true, dereference: true });
}

/**
 * Where `.git` is a file, and not in the user's checkout, git hands its hooks GIT_DIR. One that makes a scratch repository,
 * as a test suite may, would then write to the commit's own. So each hook is started by a script that takes that away,
 * and puts git's settings back as the job has them. Gives the scripts' folder.
 */
function wrapHooks(worktree: Worktree, folder: string, { GIT_CONFIG_PARAMETERS: own }: NodeJS.ProcessEnv): string {
  const settings = own ? `GIT_CONFIG_PARAMETERS=${shellWord(own)}` : "unset GIT_CONFIG_PARAMETERS";
  const wrappers = join(throwawayOf(worktree), "pawl-hooks");
  mkdirSync(wrappers);
  for (const name of hooksIn(folder)) {
    const script = `#!/bin/sh\nunset GIT_DIR GIT_INDEX_FILE\n${settings}\nexec ${shellWord(join(folder, name))} "$@"\n`;
    writeFileSync(join(wrappers, name), script, { mode: 0o755 });
  }
  return wrappers;
}
