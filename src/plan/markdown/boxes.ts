// A plan that the planner has written out is tied to the user's file by the texts of that file's boxes.
import type { Edit } from "../draft.ts";
import { type Box, readDocument } from "./document.ts";
import { isTicked } from "./marks.ts";

/** Only its letters and digits, so that emphasis and punctuation may differ. */
export function plainWords(text: string): string {
  return (text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join(" ");
}

/** Names each box by its words, and by how many boxes before it have the same. Ticks change no name. */
export function namedBoxes(boxes: readonly Box[]): (Box & { name: string })[] {
  const counts = new Map<string, number>();
  return boxes.map((box) => {
    const words = plainWords(box.text);
    counts.set(words, (counts.get(words) ?? 0) + 1);
    return { ...box, name: `${counts.get(words)} ${words}` };
  });
}

/** Ticks the boxes of these names, or clears them. */
export function markBoxes(text: string, names: readonly string[], mark: "x" | " "): string {
  if (names.length === 0) return text;
  const wanted = new Set(names);
  const boxes = namedBoxes(readDocument(text).boxes).filter((box) => isTicked(box.mark) !== isTicked(mark));
  return withEdits(
    text,
    boxes.flatMap(({ name, tick }) => (wanted.has(name) ? { ...tick, text: mark } : [])),
  );
}

export function withEdits(text: string, edits: readonly Edit[]): string {
  return edits
    .toSorted((a, b) => b.start - a.start)
    .reduce((edited, edit) => edited.slice(0, edit.start) + edit.text + edited.slice(edit.end), text);
}
