import { clip } from "./clip.ts";
import { fenced } from "./markdown.ts";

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

/** A reviewer's command that Pawl saw fail, as Markdown. */
export function describeReproduced(
  { command, ending, output }: Record<"command" | "ending" | "output", string>,
  maxChars = Infinity,
): string {
  return `Pawl ran the reviewer's command, and it fails (${ending}):\n${fenced(`$ ${command}\n${clip(output, maxChars)}`)}`;
}
