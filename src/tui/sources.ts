import { events } from "../api/log.ts";
import { patchFor } from "../api/patches.ts";
import type { Phase, Workspace } from "../api/view.ts";
import { messageOf } from "../errors.ts";
import { describeEvent } from "./activity.ts";
import { aside, type Line, linesOf, type Tone } from "./lines.ts";

const FEED_EVENTS = 300;
const FEED_LINES = 2000;

/** What is too slow to read for each frame. It keeps the last of each kind, since one is on the screen at a time. */
export class Sources {
  readonly #workspace: Workspace;
  readonly #onLoaded: () => void;
  #feed = { key: "", after: 0, lines: [] as Line[] };
  #patch = { commit: "", lines: [] as Line[] };

  constructor(workspace: Workspace, onLoaded: () => void) {
    this.#workspace = workspace;
    this.#onLoaded = onLoaded;
  }

  /** The latest events of a step, of a phase, or of a whole task. */
  activity(taskId: number, { step, phase }: { step?: string; phase?: Phase } = {}): Line[] {
    const key = `${taskId} ${step} ${phase}`;
    if (this.#feed.key !== key) this.#feed = { key, after: 0, lines: [] };
    const feed = this.#feed;
    for (const event of events(this.#workspace, taskId, { step, after: feed.after, last: FEED_EVENTS })) {
      feed.after = event.id;
      // The event that begins a phase is the result of the one before.
      const isOutside = phase && (event.state !== phase || String(event.data.from ?? phase).split(".")[0] !== phase);
      if (!isOutside) feed.lines.push(...describeEvent(event, step === undefined));
    }
    // Trimmed seldom, so that the text does not creep under someone who has scrolled back.
    if (feed.lines.length > 2 * FEED_LINES) feed.lines = feed.lines.slice(-FEED_LINES);
    return feed.lines;
  }

  /** A step's latest work, or with null the gardener's. Null if it has changed nothing. */
  diff(taskId: number, step: string | null): Line[] | null {
    const change = patchFor(this.#workspace, taskId, step);
    if (!change) return null;
    if (this.#patch.commit === change.commit) return this.#patch.lines;
    const loading = { commit: change.commit, lines: [aside("Reading the diff…")] };
    this.#patch = loading;
    change
      .read()
      .then((patch) => (patch === null ? [aside("Git no longer has this commit.")] : patchLines(patch)))
      .catch((error: unknown) => [aside(messageOf(error))])
      .then((lines) => {
        loading.lines = lines;
        this.#onLoaded();
      });
    return loading.lines;
  }
}

const PATCH_TONES: Record<string, Tone> = { "+": "green", "-": "red", "@": "cyan", "\\": "dim", " ": null };

/** Each file's header is cut down to its name, and to what is unusual about it. */
function patchLines(patch: string): Line[] {
  const files = patch.split(/^diff --git /m).slice(1);
  const text = files.map((file) =>
    file.replace(/^(?:a\/(.*) b\/\1|(.*))$/m, "$1$2").replace(/^index .*\n(?:--- .*\n\+\+\+ .*\n)?/m, ""),
  );
  return linesOf(text.join("\n"), patchTone);
}

function patchTone(line: string): Tone {
  if (/^(?:new|old|deleted|rename|similarity|Binary) /.test(line)) return "dim";
  const tone = PATCH_TONES[line[0] ?? " "];
  return tone === undefined ? "bold" : tone;
}
