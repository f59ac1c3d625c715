import { existsSync, readFileSync, statSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import { KNOWN_CLIENTS } from "../agents/kinds.ts";
import { decode } from "../plan/encoding.ts";
import type { Role } from "../roles/roles.ts";
import { pathWithin, readIfPresent } from "../system/files.ts";
import { oneLine } from "../text/inert.ts";
import { didYouMean } from "../text/nearest.ts";
import { detectToolchain } from "./detect.ts";
import { CONFIG_FILE, configError, parseConfig } from "./parse.ts";
import type { ConfigFile } from "./schema.ts";

/** The settings in force: the user's `pawl.toml`, with what it leaves out detected or defaulted. */
export interface Config extends ConfigFile {
  checks: string[];
  setup: string[];
  /** Which of the two Pawl detected. */
  guessed: Record<"checks" | "setup", boolean>;
  /** Without a list of the user's own, it is `.env` where git ignores that. */
  copy: string[] | undefined;
  /** The setup for a worktree of a project that needs none yet, where the user has not said so themselves. */
  laterSetup?(worktree: string): string[];
  /** The names of the agents that have a table in the file. `agents` holds the known clients too. */
  configured: string[];
  /** The texts of the files under `[instructions]`. */
  roleInstructions: Partial<Record<Role, string>>;
  saved: SavedSettings;
}

/** All that settings are made from: the text of pawl.toml, what was detected, and the instructions' texts by path. */
export interface SavedSettings {
  text: string;
  detected?: Record<"checks" | "setup", string[]>;
  files?: Record<string, string>;
}

export function readConfigText(root: string): string {
  return decode(readIfPresent(join(root, CONFIG_FILE)) ?? new Uint8Array()).text.replace(/\r(?!\n)/g, "\n");
}

/** Reads the settings from the user's checkout, and never from a worktree that an agent has edited. */
export function loadConfig(root: string, saved: SavedSettings = { text: readConfigText(root) }): Config {
  const { text } = saved;
  const file = parseConfig(text);
  const agents = { ...KNOWN_CLIENTS, ...file.agents };
  for (const agent of Object.values(file.agents)) {
    // A program given by a relative path is the user's copy, which no agent can edit.
    if ("command" in agent && agent.command?.[0]?.includes("/")) agent.command[0] = resolve(root, agent.command[0]);
  }
  checkRoles(text, file, agents);
  const outside = file.copy?.find((path) => isAbsolute(path) || !pathWithin(root, join(root, path)));
  if (outside)
    throw configError(
      text,
      ["copy"],
      `\`copy\` takes paths inside the repository, from its root. "${outside}" is not one.`,
    );
  // As a glob, it would match every other file.
  const negated = file.copy?.find((path) => join(path).startsWith("!"));
  if (negated)
    throw configError(
      text,
      ["copy"],
      `\`copy\` cannot leave files out, as "${negated}" would. Name only what is to be copied.`,
    );
  const detected = saved.detected ?? (file.checks && file.setup ? undefined : detectToolchain(root, file.checks));
  const { checks = detected?.checks ?? [], setup = detected?.setup ?? [] } = file;
  const files = readInstructions(root, file, saved);
  return {
    ...file,
    checks,
    setup,
    guessed: { checks: !file.checks, setup: !file.setup },
    ...(!file.setup &&
      setup.length === 0 && { laterSetup: (worktree: string) => detectToolchain(worktree, checks).setup }),
    copy: file.copy,
    agents,
    configured: Object.keys(file.agents),
    roleInstructions: Object.fromEntries(Object.entries(file.instructions).map(([role, path]) => [role, files[path]])),
    saved: { text, detected, files },
  };
}

function checkRoles(text: string, file: ConfigFile, agents: ConfigFile["agents"]): void {
  for (const [role, names = []] of Object.entries(file.roles)) {
    const fail = (message: string) => configError(text, ["roles", role], message);
    const unknown = names.find((name) => !Object.hasOwn(agents, name));
    if (unknown)
      throw fail(
        `No agent is named "${unknown}".${didYouMean(unknown, Object.keys(agents))} Or add an [agents.${unknown}] table.`,
      );
    if (names.length === 0 && ["default", "planner", "coder"].includes(role))
      throw fail(`\`roles.${role}\` cannot be turned off. Name an agent, or remove the line.`);
  }
}

/** They are paid for in every job of their role. */
const MOST_INSTRUCTION_BYTES = 100_000;

function readInstructions(root: string, { instructions }: ConfigFile, saved: SavedSettings): Record<string, string> {
  const texts = Object.entries(instructions).map(([role, path]) => {
    if (saved.files?.[path] !== undefined) return [path, saved.files[path]];
    const fail = (fault: string) =>
      configError(saved.text, ["instructions", role], `\`instructions.${role}\` ${fault}`);
    const file = resolve(root, path);
    const stats = existsSync(file) ? statSync(file) : null;
    if (!stats?.isFile())
      throw fail(
        `takes the path of a file, and there is no file "${oneLine(path, 80)}". Write the instructions in one, and name it from the repository's root.`,
      );
    if (stats.size > MOST_INSTRUCTION_BYTES)
      throw fail(`names a file of more than 100 KB, which every job of that role would pay for. Shorten it.`);
    return [path, decode(readFileSync(file)).text.replace(/\r\n?/g, "\n")];
  });
  return Object.fromEntries(texts);
}
