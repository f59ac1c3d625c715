import { digest } from "../../text/digest.ts";
import { html, type Markup } from "./html.ts";

/** With a prefix, no anchor can be taken for a section's id. */
export function idOf(anchor: string): string {
  return `s-${anchor}`;
}

export function linkTo(anchor: string): Markup {
  return html`<a href="#${idOf(anchor)}">${anchor}</a>`;
}

/** Of a file in the whole change. It keeps the file's fold its own when others come and go. */
export function idOfFile(path: string): string {
  return `f-${digest(path)}`;
}

export function linkToFile(path: string): Markup {
  return html`<a href="#${idOfFile(path)}"><code>${path}</code></a>`;
}
