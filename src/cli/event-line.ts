import type { LoggedEvent } from "../api/view.ts";
import { styleOf } from "../text/events.ts";
import { oneLine } from "../text/inert.ts";
import { clockTime } from "../text/phrases.ts";
import { paint } from "./paint.ts";

export function eventLine(event: LoggedEvent, subject: string): string {
  const time = clockTime(event.at);
  const claim = (event.data.coder as { summary: string } | null | undefined)?.summary;
  const said = claim ? `${event.message}. The coder says: ${claim}` : event.message;
  const message = oneLine(event.type === "decision" ? `needs you: ${said}` : said, 400);
  const style = styleOf(event);
  return `${paint("dim", time)}  ${subject.padEnd(8)}  ${style ? paint(style, message) : message}`;
}
