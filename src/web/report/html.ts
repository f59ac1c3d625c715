import { inert } from "../../text/inert.ts";

/** Markup that Pawl wrote. Only this passes through `html` as it is. */
export class Markup {
  constructor(readonly text: string) {}
}

export type Content = Markup | string | number | false | null | undefined | readonly Content[];

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;" };

/**
 * The only way to the page: whatever is put into the template is text, in an element or in a quoted attribute. Line
 * breaks in the template itself, with their indentation, become one space.
 */
export function html(template: TemplateStringsArray, ...values: Content[]): Markup {
  return new Markup(template.map((part, index) => part.replace(/\n\s*/g, " ") + markupOf(values[index])).join(""));
}

function markupOf(content: Content): string {
  if (content instanceof Markup) return content.text;
  if (typeof content === "string") return inert(content).replace(/[&<>"']/g, (special) => ENTITIES[special] ?? "");
  if (typeof content === "number") return String(Math.round(content * 100) / 100);
  return content ? content.map(markupOf).join("") : "";
}
