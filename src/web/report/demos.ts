import type { ReportData } from "../../api/report-data.ts";
import type { Shown } from "../../api/view.ts";
import { digest } from "../../text/digest.ts";
import { short } from "../../text/phrases.ts";
import { codeOf, prose } from "./evidence.ts";
import { type Content, html } from "./html.ts";

export function idOfDemo({ command }: { command: string }): string {
  return `d-${digest(command)}`;
}

/** The feature at work: each of the reviewer's commands, with what it really did before the change and after it. */
export function demosSection({ demos, pictures }: ReportData): Content {
  const side = (title: string, { commit, ending, output, pictures: own }: Shown) =>
    html`<div><h3>${title} <small>${short(commit)}, ${ending}</small></h3>
      ${(output || own.length === 0) && html`<pre>${output || "(no output)"}</pre>`}
      ${own.map(({ file, name }) => pictures[file] && html`<img src="${pictures[file]}" alt="${name}" title="${name}">`)}</div>`;
  const cards = demos.map(
    ({ criterion, command, before, after }) =>
      html`<div class="card demo" id="${idOfDemo({ command })}"><p><b>${prose(criterion)}</b></p><pre>${codeOf(`$ ${command}`)}</pre>
        <div class="columns">${side("Before", before)}${side("After", after)}</div></div>`,
  );
  return (
    demos.length > 0 &&
    html`<section id="demos"><h2>See it work <small>A reviewer chose these commands, and Pawl ran them</small></h2>${cards}</section>`
  );
}
