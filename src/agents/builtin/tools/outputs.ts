import { appendFileSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../../errors.ts";
import { ClippedText } from "../../../text/clip.ts";
import { digest } from "../../../text/digest.ts";

const MOST_CHARS = 30_000;
const MOST_SAVED_CHARS = 50_000_000;

export interface Collector {
  add(chunk: string): void;
  /** What the model is shown. */
  finish(): string;
}

/** Cuts long output, and keeps the full text in a folder that `read` and `grep` may look in. */
export class Outputs {
  readonly folder: string;
  /** For one result: an eighth of a small context, or so. */
  readonly maxChars: number;

  constructor(folder: string, contextTokens: number) {
    this.folder = folder;
    this.maxChars = Math.min(MOST_CHARS, Math.ceil(contextTokens / 2));
    mkdirSync(folder, { recursive: true });
  }

  /** Saves text, and gives its path. */
  readonly keep = (text: string): string => {
    const path = this.#pathFor(text);
    writeFileSync(path, text);
    return path;
  };

  /** Collects output of any length in bounded memory. One is open at a time. */
  collect(): Collector {
    const partial = join(this.folder, "partial");
    const shown = new ClippedText(this.maxChars);
    let unsaved = "";
    let chars = 0;
    let fault = "";
    return {
      add: (chunk) => {
        shown.add(chunk);
        if (chars > MOST_SAVED_CHARS || fault) return;
        chars += chunk.length;
        unsaved += chunk;
        if (chars <= this.maxChars) return;
        try {
          appendFileSync(partial, unsaved);
          unsaved = "";
        } catch (error) {
          // This runs in a stream's handler, where a full disk would otherwise end Pawl.
          fault = messageOf(error);
        }
      },
      finish: () => {
        const text = shown.toString();
        if (chars <= this.maxChars) return text;
        if (fault) return `${text}\n[The full text could not be saved: ${fault}]`;
        const path = this.#pathFor(text);
        renameSync(partial, path);
        const what = chars > MOST_SAVED_CHARS ? `first ${MOST_SAVED_CHARS / 1e6} MB are` : "full text is";
        return `${text}\n[The ${what} in ${path}]`;
      },
    };
  }

  cut(text: string): string {
    const collector = this.collect();
    collector.add(text);
    return collector.finish();
  }

  /** The same output gets the same name, or the loop guard would take each repeat for news. */
  #pathFor(text: string): string {
    return join(this.folder, `${digest(text)}.txt`);
  }
}
