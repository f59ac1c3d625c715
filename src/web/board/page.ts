import { type Content, html, type Markup } from "../report/html.ts";
import { documentOf } from "../report/page.ts";
import boardStyle from "./board.css";

interface Page {
  home: string;
  repository: string;
  /** Empty for the first page. */
  task: string;
  /** Where `content` is asked for again, and its version. */
  path: string;
  tag: string;
  content: Markup;
}

export function pathOfTask(home: string, task: string): string {
  return `${home}tasks/${encodeURIComponent(task)}`;
}

/** `confirm` is a question that the person must say yes to first. */
export function button(action: string, label: string, { primary = false, confirm = "" } = {}): Markup {
  return html`<button name="action" value="${action}" ${primary && html`class="primary"`} ${confirm && html`data-confirm="${confirm}"`}>${label}</button>`;
}

/** The id keeps what is being typed in its form while the page around it changes. */
export function form(id: string, fields: Record<string, string | number>, content: Content): Markup {
  const hidden = Object.entries(fields).map(
    ([name, value]) => html`<input type="hidden" name="${name}" value="${value}">`,
  );
  return html`<form id="${id}" class="action">${hidden}${content}</form>`;
}

export function textBox(label: string, { placeholder = label, isRequired = true } = {}): Markup {
  return html`<textarea name="text" rows="1" ${isRequired && html`required`} aria-label="${label}" placeholder="${placeholder}"></textarea>`;
}

export function boardPage({ home, repository, task, path, tag, content }: Page): string {
  const head = html`<link rel="icon" href="data:,"><script type="module" src="${home}board.js"></script>`;
  const body = html`<header class="bar"><nav class="grows"><a href="${home}"><b>Pawl</b> / ${repository}</a>${task && ` / ${task}`}</nav>
      <span id="connection" class="good">Live</span></header>
    <p id="lost" class="card wary" role="alert" hidden></p>
    <main data-src="${path}" data-version="${tag}" data-home="${home}" data-task="${task}">${content}</main>
    <aside id="tray"><p id="said" class="card" role="status"></p>
      <div id="unsent" class="card" hidden><p>The task has moved on, and the box that you were typing in is gone.</p>
      <textarea aria-label="What you had typed"></textarea><button>Discard</button></div>
      <div id="comments" class="card" hidden><ol></ol>
      ${form("send-comments", { task, comments: "" }, button("revise", "Send as one revision", { primary: true }))}</div></aside>
    <dialog id="comment" class="card" aria-label="Comment on a line"><form method="dialog">
      <p><code></code> </p><select aria-label="Line"></select>
      ${textBox("Your comment", { placeholder: "What should change here?", isRequired: false })}
      <p class="buttons"><button value="add" class="primary">Add comment</button> <button value="">Cancel</button></p></form></dialog>`;
  return documentOf({ title: `${task || repository} · Pawl`, head, style: boardStyle, body });
}
