import { EXIT, PawlError } from "../../errors.ts";
import { claimFirst, firstStartable } from "../../modes/roadmap/claim.ts";
import { type Entry, itemData, requireRoadmap } from "../../roadmap/board.ts";
import type { ItemState } from "../../roadmap/items.ts";
import { planPath } from "../../roadmap/layout.ts";
import { addItem, setDependencies } from "../../tasks/roadmap/edit.ts";
import { openRoadmap, type Roadmap, workspaceIfAny } from "../../tasks/roadmap/roadmap.ts";
import { oneLine } from "../../text/inert.ts";
import { some } from "../../text/phrases.ts";
import { paint, type Style, table } from "../paint.ts";
import type { Reply } from "../reply.ts";

const STYLES: Record<ItemState, Style> = { pending: "dim", ready: "bold", in_progress: "cyan", done: "green" };

/** The roadmap of the project that the command was typed in, which may have no repository. */
export function roadmapHere(): Promise<Roadmap> {
  const workspace = workspaceIfAny(process.cwd(), process.env);
  process.once("exit", () => workspace?.close());
  return openRoadmap(workspace, process.cwd(), process.env);
}

export async function list(): Promise<Reply> {
  const board = await (await roadmapHere()).read();
  requireRoadmap(board);
  const rows = board.entries.map(({ slug, state, unmet, description }) => [
    slug,
    paint(STYLES[state], state.replace("_", " ")),
    [unmet.length > 0 && paint("yellow", `waits for ${oneLine(some(unmet))}`), oneLine(description, 70)]
      .filter(Boolean)
      .join("  "),
  ]);
  return {
    data: { items: board.entries.map(itemData) },
    text: () => table(rows) || "The roadmap has no items. Add one with `pawl roadmap add <slug>`.",
    issues: board.issues,
  };
}

export async function add(slug: string, words: string[], { after = [] }: { after?: string[] }): Promise<Reply> {
  const roadmap = await roadmapHere();
  const last = words.at(-1);
  if (after.length > 0 && (await roadmap.read()).entries.some((entry) => entry.slug === last)) {
    const fix = `If ${slug} comes after it, write --after ${[...slugsIn(after), last].join(",")}. If not, quote the description.`;
    throw new PawlError("USAGE", `${last} is an item, and would be read as a word of the description. ${fix}`, {
      exit: EXIT.usage,
    });
  }
  const entry = await addItem(roadmap, slug, words.join(" "), slugsIn(after));
  const added = `Added ${slug}${entry.after.length > 0 ? `, after ${entry.after.join(", ")}` : ""}.`;
  return replyWith(roadmap, entry, `${added} To prepare it: ${paint("cyan", `pawl roadmap prepare ${slug}`)}`);
}

export async function deps(slug: string, after: string[]): Promise<Reply> {
  const roadmap = await roadmapHere();
  const entry = await setDependencies(roadmap, slug, slugsIn(after));
  return replyWith(roadmap, entry, `${slug} comes after ${entry.after.join(", ") || "nothing"}.`);
}

export async function next({ claim }: { claim?: boolean }): Promise<Reply> {
  const roadmap = await roadmapHere();
  const entry = claim ? await claimFirst(roadmap) : firstStartable(await roadmap.read());
  const { slug, description } = entry;
  const headline = `${paint("bold", slug)} is ${claim ? "now in progress" : "next"}. ${oneLine(description, 300)}`;
  const command = paint("cyan", `pawl run ${planPath(slug)} --merge`);
  return replyWith(roadmap, entry, `${headline.trim()}\nTo build it: ${command}`);
}

export function replyWith({ warnings }: Roadmap, entry: Entry, text: string): Reply {
  return { data: { ...itemData(entry), plan: planPath(entry.slug) }, text: () => text, issues: warnings };
}

/** People write `a, b` as readily as `a b`. */
function slugsIn(words: string[]): string[] {
  return words.flatMap((word) => word.split(",").map((slug) => slug.trim())).filter(Boolean);
}
