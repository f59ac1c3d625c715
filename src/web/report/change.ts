import type { Diff } from "../../api/change.ts";
import type { FileChange } from "../../text/patch.ts";
import { plural } from "../../text/phrases.ts";
import { commentOf, diffOf, signsOf } from "./diff.ts";
import { sizeOf } from "./evidence.ts";
import { html, type Markup } from "./html.ts";
import { idOfFile } from "./links.ts";

/** The whole change, beside a list of its files. */
export function changeView(change: Diff, sourceOf?: (file: FileChange) => string): Markup {
  const { commit, notes = [] } = change;
  const files = change.files ?? [];
  const notesOn = (path: string) => notes.filter((note) => note.path === path);
  const links = files.map((file) => {
    const [, folder, name] = /^(.*\/)?(.*)$/s.exec(file.path) ?? [];
    return html`<a id="to-${idOfFile(file.path)}" href="#${idOfFile(file.path)}" title="${file.path}">
      <span class="grows"><span class="muted">${folder}</span>${name}</span> ${signsOf(file, notesOn(file.path))}</a>`;
  });
  const paths = new Set(files.map(({ path }) => path));
  const elsewhere = notes.filter(({ path, comment }) => comment && !paths.has(path));
  return html`<nav id="files" aria-label="The changed files" data-tip="${commit}">
      <p><b>${plural(files.length, "file")}</b> ${sizeOf(files)} <span id="viewed-count" class="muted"></span></p>
      <input id="file-filter" type="search" placeholder="Filter by path" aria-label="Filter the files">
      <div id="file-list">${links}</div></nav>
    <div id="diffs">${diffOf(change, { sourceOf })}
      ${elsewhere.length > 0 && html`<h3>Comments on other files</h3>${elsewhere.map((note) => commentOf(note, true))}`}</div>`;
}
