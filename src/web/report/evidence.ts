import type { CheckRun, LoggedEvent, Verdict } from "../../api/view.ts";
import { clip } from "../../text/clip.ts";
import { styleOf } from "../../text/events.ts";
import { bullets } from "../../text/markdown.ts";
import type { FileChange } from "../../text/patch.ts";
import { clockTime, duration, short } from "../../text/phrases.ts";
import { type Content, html, type Markup } from "./html.ts";

/** The colours of the page, by what they mean. */
export type Tone = "good" | "unproven" | "bad" | "wary" | "busy" | "idle";

const OUTPUT_CHARS = { passed: 3000, failed: 12_000 };

export function badge(tone: Tone, text: string): Markup {
  return html`<span class="badge ${tone}">${text}</span>`;
}

export function list(items: readonly Content[]): Markup {
  return html`<ul>${items.map((item) => html`<li>${item}</li>`)}</ul>`;
}

/** The first few of a list, and the rest in a fold. */
export function folded<Item>(items: Item[], shown: number, draw: (some: Item[]) => Content): Content {
  const more = items.slice(shown);
  return [
    draw(items.slice(0, shown)),
    more.length > 0 && html`<details class="more"><summary>${more.length} more</summary>${draw(more)}</details>`,
  ];
}

/** Text whose code spans are shown as code. Nothing else in it is read as Markdown. */
export function prose(text: string): Content {
  return text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 === 1 ? codeOf(part) : part));
}

/** A line may end between its words, and within none. */
export function codeOf(text: string): Markup {
  if (!/\s/.test(text)) return html`<code>${text}</code>`;
  return html`<code>${text.split(/(\s+)/).map((word, index) => (index % 2 === 1 ? word : html`<span>${word}</span>`))}</code>`;
}

export function verdictOf({ verdict, agent, summary, findings }: Verdict): Markup {
  const tone = verdict === "approve" || verdict === "already-done" ? "good" : "wary";
  return html`<p>${badge(tone, verdict)} <span class="muted">by ${agent}</span></p>
    ${summary && html`<p class="said">${prose(summary)}</p>`} ${findings.length > 0 && list(findings.map(prose))}`;
}

export function checksOf(runs: CheckRun[]): Markup {
  return html`<div class="checks">${runs.map(checkOf)}</div>`;
}

function checkOf({ label, passed, flaky, ending, output, durationMs, tree }: CheckRun): Markup {
  const steady = passed ? badge("good", "passed") : badge("bad", "failed");
  const symbol = flaky ? badge("wary", "flaky") : steady;
  const shown = clip(output.trimEnd(), passed && !flaky ? OUTPUT_CHARS.passed : OUTPUT_CHARS.failed);
  return html`<details class="check"><summary>${symbol} <span class="grows">${codeOf(label)}</span>
    <span class="muted">${!passed && `${ending} · `}${duration(durationMs)} · tree <code title="${tree}">${short(tree)}</code></span>
    </summary><pre>${shown || "(no output)"}</pre></details>`;
}

export function sizeOf(files: readonly Pick<FileChange, "added" | "removed">[]): Markup {
  const sum = (key: "added" | "removed") => files.reduce((lines, file) => lines + file[key], 0).toLocaleString("en-US");
  return html`<span class="size"><ins>+${sum("added")}</ins> <del>−${sum("removed")}</del></span>`;
}

export function historyOf(events: LoggedEvent[]): Markup {
  const rows = events
    .filter(({ type, message }) => type !== "CHECKED" || message !== "checked")
    .map((event) => {
      const { at, type, message, data } = event;
      const { coder, verdict } = data as { coder?: { summary: string } | null; verdict?: Verdict | null };
      const said = coder?.summary || bullets(verdict?.findings ?? []);
      return html`<li class="${styleOf(event) ?? ""}"><time>${clockTime(at)}</time><div>
        ${type === "decision" && "asked a person: "}${type === "prompt" ? html`<b>${message}</b>` : clip(message, 1000)}
        ${said && html`<p class="said muted">${prose(said)}</p>`}</div></li>`;
    });
  return html`<ol class="history">${rows}</ol>`;
}
