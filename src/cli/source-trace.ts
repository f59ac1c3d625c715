import { existsSync, readFileSync } from "node:fs";
import { SourceMap } from "node:module";
import { fileURLToPath } from "node:url";

/**
 * Makes the places in a stack trace those of the source. Node can do so itself, but then reads every source map at
 * every start.
 */
export function withSourcePlaces(text: string): string {
  return text.replace(/(file:\/\/\/\S+?\.js):(\d+):(\d+)/g, (place, url: string, line, column) => {
    const map = new URL(`${url}.map`);
    const entry =
      existsSync(map) && new SourceMap(JSON.parse(readFileSync(map, "utf8"))).findEntry(line - 1, column - 1);
    if (!entry || !("originalSource" in entry)) return place;
    return `${fileURLToPath(new URL(entry.originalSource, url))}:${entry.originalLine + 1}:${entry.originalColumn + 1}`;
  });
}
