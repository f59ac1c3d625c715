import { posix } from "node:path";
import { parse } from "jsonc-parser";
import picomatch from "picomatch";
import { some } from "../../text/phrases.ts";
import type { Asked } from "../asked.ts";
import { type Finding, weakened } from "../finding.ts";
import type { ChangedFiles, Side } from "./change.ts";
import { type Reach, tsconfigAt } from "./reach.ts";

/** Finds a package that leaves the workspaces, and so the checks, although it is still there. */
export async function guardWorkspaces(files: ChangedFiles, asked: Asked): Promise<Finding[]> {
  const lists = files.all.filter(({ before }) => /(?:^|\/)(?:package\.json|pnpm-workspace\.yaml)$/.test(before ?? ""));
  const findings = lists.map(async ({ before: path }) => {
    const texts = await files.texts({ before: path, after: path });
    const [old = [], now = []] = texts.map((text) => workspacesIn(path ?? "", text));
    if (path === null || old.length === 0 || `${old}` === `${now}` || asked.file("loosen", path)) return [];
    const [wasIn, isIn] = [matcherOf(old), matcherOf(now)];
    const dropped = (await files.paths("after"))
      .filter((each) => posix.basename(each) === "package.json" && each !== path && !each.includes("node_modules/"))
      .map((each) => posix.relative(posix.dirname(path), posix.dirname(each)))
      .filter(
        (folder) =>
          wasIn(folder) && !isIn(folder) && !asked.file("skip", posix.join(path, "..", folder, "package.json")),
      );
    return dropped.length > 0 ? weakened(path, `drops ${some(dropped)} from the workspaces in ${path}`) : [];
  });
  return (await Promise.all(findings)).flat();
}

/** Whether a package.json is among the root's workspaces after the change. */
export async function isInWorkspaces(files: ChangedFiles, manifest: string): Promise<boolean> {
  const lists = ["package.json", "pnpm-workspace.yaml"].map(async (path) =>
    workspacesIn(path, (await files.text("after", path)) ?? ""),
  );
  return (
    posix.basename(manifest) === "package.json" && matcherOf((await Promise.all(lists)).flat())(posix.dirname(manifest))
  );
}

function workspacesIn(path: string, text: string): string[] {
  const block = /^packages:(.*(?:\n[\s-].*)*)/m.exec(text)?.[1]?.replace(/#.*/g, "");
  const listed = path.endsWith(".yaml") ? block?.match(/[^\s"',[\]-][^\s"',[\]]*/g) : parse(text)?.workspaces;
  const globs: unknown = listed?.packages ?? listed;
  return Array.isArray(globs) ? globs.map((glob) => String(glob).replace(/^(!?)\.\/|\/$/g, "$1")).filter(Boolean) : [];
}

function matcherOf(globs: string[]): (folder: string) => boolean {
  const ignore = globs.flatMap((glob) => (glob.startsWith("!") ? glob.slice(1) : []));
  return picomatch(
    globs.filter((glob) => !glob.startsWith("!")),
    { ignore },
  );
}

/** These follow `strict`, unless they are set themselves. */
const STRICT_PARTS = ["noImplicitAny", "strictNullChecks"];
const MAX_EXTENDS = 8;

/** Finds a `tsconfig.json` that a check uses and that now checks less, by itself or through one that it extends. */
export async function guardTypeChecks(files: ChangedFiles, reach: Reach, asked: Asked): Promise<Finding[]> {
  const findings: Finding[] = [];
  const projects = new Set(files.all.some(({ after }) => after?.endsWith(".json")) ? reach.tsconfigs : []);
  for (const path of projects) {
    const [old, now] = [await settingsOf(files, "before", path), await settingsOf(files, "after", path)];
    for (const reference of old.references) projects.add(reference);
    const isOff = ({ options }: typeof old, key: string) => (options[key] ?? options.strict) === false;
    const isOn = ({ options }: typeof old, key: string) => (options[key] ?? options.strict) === true;
    const lost = ["strict", ...STRICT_PARTS].filter((key) =>
      isOn(old, key) ? !isOn(now, key) : !isOff(old, key) && now.options[key] === false && key === "strict",
    );
    const keys = [
      ...(now.options.noCheck && !old.options.noCheck ? ["noCheck"] : []),
      ...(lost.includes("strict") ? ["strict"] : lost),
    ];
    const file = now.chain.find((each) => files.all.some(({ after }) => after === each));
    if (!file || old.chain.length === 0 || keys.length === 0 || asked.setting(keys) || asked.file("loosen", file))
      continue;
    findings.push(weakened(file, `loosens the type check in ${file} (${keys.join(", ")})`));
  }
  return findings;
}

interface TypeSettings {
  options: Record<string, unknown>;
  /** The files that they come from. */
  chain: string[];
  references: string[];
}

async function settingsOf(files: ChangedFiles, side: Side, path: string, depth = 0): Promise<TypeSettings> {
  const text = depth < MAX_EXTENDS ? await files.text(side, path) : null;
  if (text === null) return { options: {}, chain: [], references: [] };
  const { compilerOptions, extends: parents = [], references } = parse(text) ?? {};
  const beside = (name: string) => posix.join(path, "..", name);
  const local = [parents].flat().filter((name) => typeof name === "string" && name.startsWith("."));
  const inherited = await Promise.all(
    local.map((name) => settingsOf(files, side, beside(name).replace(/(?:\.json)?$/, ".json"), depth + 1)),
  );
  return {
    options: Object.assign({}, ...inherited.map(({ options }) => options), compilerOptions),
    chain: [path, ...inherited.flatMap(({ chain }) => chain)],
    references: [references ?? []].flat().map((each) => tsconfigAt(beside(String(each?.path)))),
  };
}
