import { oneLine } from "./inert.ts";

interface Caveat {
  title: string;
  items: { step: string | null; text: string }[];
}

/** A row for each kind of caveat: its title, its first few items, and how many more there are. */
export function describeCaveats(caveats: readonly Caveat[], most = 3): [title: string, items: string][] {
  return caveats.map(({ title, items }) => {
    const shown = items.slice(0, most).map(({ step, text }) => `${step ? `${step}: ` : ""}${oneLine(text, 200)}`);
    return [title, [...shown, ...(items.length > most ? [`and ${items.length - most} more`] : [])].join("\n")];
  });
}
