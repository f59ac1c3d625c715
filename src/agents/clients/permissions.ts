import { resolve } from "node:path";
import { pathWithin, withoutLinks } from "../../system/files.ts";
import { oneLine } from "../../text/inert.ts";
import { bullets } from "../../text/markdown.ts";
import { commandsIn, hidesMore, wordsOf } from "../../text/shell.ts";
import type { AgentRequest } from "../agent.ts";
import { isEveryday, isOwnPath } from "./everyday-commands.ts";

/** What may stand before a command without changing what it is. */
const PREFIX =
  /^(?:\w+=(?:"[^"]*"|'[^']*'|[^\s"'])* |(?:env|time|do|then|else|if|while|!|timeout \S+|xargs(?: -\S+)*) )*/;
const MOST_REFUSALS = 20;

/** Answers for a coder whose client asks before it acts, and keeps what was refused in one job. */
export class Permissions {
  /** An `allow` entry for each command that was refused. */
  readonly denied = new Set<string>();
  /** Everything that was refused, in words. */
  readonly refused = new Set<string>();
  readonly #root: string;
  readonly #allow: readonly string[];

  readonly #boundary: AgentRequest["boundary"];

  constructor({ cwd, allow, boundary }: Pick<AgentRequest, "cwd" | "allow" | "boundary">) {
    this.#boundary = boundary;
    this.#root = cwd;
    this.#allow = allow;
  }

  /** Each command of the line must be an everyday one or begin with an `allow` entry, and the line may hide no other. */
  mayRun(line: string, cwd = this.#root): boolean {
    if (this.#allow.includes(line.trim())) return true;
    const entries = hidesMore(line) ? [line.trim()] : this.#unlisted(line, cwd).map(entryFor);
    if (entries.length === 0 && line.trim()) return true;
    for (const entry of entries) if (this.denied.size < MOST_REFUSALS) this.denied.add(entry);
    return this.refuse("run", line);
  }

  mayEdit(path: string): boolean {
    return this.#isOpen(path) || this.refuse("edit", path);
  }

  /** With `bypass_permissions`, a coder may edit all but what is guarded. */
  mayEditUnasked(path: string): boolean {
    return this.#isOpen(path) || !this.#liesIn(this.#boundary.guarded, path) || this.refuse("edit", path);
  }

  #isOpen(path: string): boolean {
    const real = withoutLinks(resolve(this.#root, path));
    return isOwnPath(real, withoutLinks(this.#root)) || this.#liesIn(this.#boundary.writable, path);
  }

  #liesIn(folders: string[], path: string): boolean {
    const real = withoutLinks(resolve(this.#root, path));
    return folders.some((folder) => pathWithin(withoutLinks(folder), real) !== null);
  }

  refuse(verb: "run" | "edit" | "use", what: string): false {
    if (this.refused.size < MOST_REFUSALS) this.refused.add(`${verb} \`${oneLine(what, 200)}\``);
    return false;
  }

  #unlisted(line: string, start: string): string[] {
    const entries = this.#allow.flatMap(commandsIn);
    const isListed = (command: string) => entries.some((entry) => `${command} `.startsWith(`${entry} `));
    let cwd = start;
    return commandsIn(line).flatMap((whole) => {
      const command = whole.replace(PREFIX, "");
      const words = wordsOf(command);
      const isAllowed = isListed(whole) || isListed(command) || isEveryday(words, this.#root, cwd);
      if (words[0] === "cd") cwd = resolve(cwd, words[1] ?? "");
      return isAllowed ? [] : command;
    });
  }
}

/** The program, with its verb if it has one. */
function entryFor(command: string): string {
  return /^\S+(?: [a-z][a-z-]*(?!\S))?/.exec(command)?.[0] ?? command;
}

/** For a prompt. A model that is not told this wastes turns, or takes a refusal for a person's wish that it stop. */
export function describeAllowed(allow: readonly string[]): string {
  const rule = `Inside your worktree you may use the usual file commands, any language's toolchain, and git's commands for looking, moving and removing${allow.length > 0 ? ", as well as the commands that begin as below" : ""}. Others may be refused automatically, as may a line with \`$(…)\` or a subshell. If one is, find another way, or say so in your summary.`;
  return `${rule}\n\n${bullets(allow.map((entry) => `\`${entry}\``))}`.trim();
}
