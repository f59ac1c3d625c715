import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { isOnTestsSide } from "../../proof/guard/test-files.ts";
import { readIfPresent } from "../../system/files.ts";
import { jsonLines, type Watch } from "./runner.ts";

/** For a shim. It leaves a project's own coverage alone. */
export const MEASURE_V8 = `case "$pawl_cover:$NODE_V8_COVERAGE: $*" in *coverage*) ;; 1::*) export NODE_V8_COVERAGE="$pawl_folder/v8" ;; esac`;

const SETTINGS = /(?:^|\/)(?:\.[^/]*|[^/]*\.conf(?:ig)?\.[cm]?js)$/;

interface Script {
  url: string;
  functions: { ranges: { startOffset: number; endOffset: number; count: number }[] }[];
}

/** Reads the coverage that Node itself writes, one file for each process. It holds only for code that ran as written. */
export function unexecutedByV8({ root, folder, cover }: Watch): Record<string, number[]> {
  const measured = join(folder, "v8");
  if (!existsSync(measured)) return {};
  const home = pathToFileURL(root).href;
  const scripts = readdirSync(measured)
    .flatMap((name) => jsonLines<{ result: Script[] }>(readFileSync(join(measured, name), "utf8")))
    .flatMap(({ result }) => result.filter(({ url }) => url.startsWith(home) && !url.includes("/node_modules/")));
  const folders = new Set(
    scripts.flatMap(({ url }) => (isOnTestsSide(url.slice(home.length + 1)) ? [] : dirname(url))),
  );
  const entries = cover.flatMap((path) => {
    const text = /\.[cm]?js$/.test(path) && readIfPresent(join(root, path))?.toString();
    if (!text) return [];
    const url = pathToFileURL(join(root, path)).href;
    const own = scripts.filter((script) => script.url.split("?")[0] === url);
    if (own.some(({ functions }) => functions[0]?.ranges[0]?.endOffset !== text.length)) return [];
    const isAmongLoaded = !SETTINGS.test(path) && [...folders].some((each) => isNear(dirname(url), each, home));
    return own.length > 0 || isAmongLoaded ? [[path, linesNotRun(text, own)] as const] : [];
  });
  return Object.fromEntries(entries);
}

/** A file that nothing loads counts only near source that tests do load. Others may be built first, or be another runner's. */
function isNear(folder: string, loaded: string, root: string): boolean {
  return folder === loaded || (loaded !== root && folder.startsWith(`${loaded}/`));
}

function linesNotRun(text: string, scripts: Script[]): number[] {
  const ran = new Uint8Array(text.length);
  for (const { functions } of scripts) {
    const counted = new Uint8Array(text.length);
    // An inner range comes after the one that holds it, and overrides it.
    for (const { startOffset, endOffset, count } of functions.flatMap(({ ranges }) => ranges))
      counted.fill(Math.min(count, 1), startOffset, endOffset);
    for (const [offset, count] of counted.entries()) ran[offset] ||= count;
  }
  let offset = 0;
  return text.split("\n").flatMap((line, index) => {
    const start = offset + line.search(/\w|$/);
    offset += line.length + 1;
    return ran[start] ? [] : index + 1;
  });
}
