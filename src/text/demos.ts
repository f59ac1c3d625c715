import { clip } from "./clip.ts";

type Side = { ending: string; output: string; pictures: unknown[] };

/** A demonstration as a terminal would have shown it. Each output is cut to `maxChars`. */
export function transcriptOf(
  { command, before, after }: { command: string; before: Side; after: Side },
  maxChars: number,
): string {
  const side = (title: string, { ending, output, pictures }: Side) =>
    `# ${title} (${ending}${pictures.length > 0 ? ", and wrote a picture" : ""})\n${clip(output, maxChars)}`.trim();
  return [`$ ${clip(command, maxChars)}`, side("Before", before), side("After", after)].join("\n\n");
}
