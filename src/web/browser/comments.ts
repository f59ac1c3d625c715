import type { LineComment } from "../../text/comments.ts";
import { element } from "./elements.ts";
import { stored } from "./stored.ts";

const dialog = element<HTMLDialogElement>("#comment");
const picker = element<HTMLSelectElement>("#comment select");
const words = element<HTMLTextAreaElement>("#comment textarea");
/** Comments outlive the page, until they are sent. */
export const drafts = stored<LineComment[]>("comments", []);

export function keepComments(comments = drafts.get()): void {
  drafts.set(comments);
  element("#comments").hidden = comments.length === 0;
  element("#comments ol").replaceChildren(...comments.map(itemOf));
  element<HTMLInputElement>("#send-comments [name=comments]").value = JSON.stringify(comments);
}

function itemOf(comment: LineComment, index: number): HTMLElement {
  const make = (tag: string, fields: object) => Object.assign(document.createElement(tag), fields);
  const said = make("span", { className: "grows said" });
  said.append(make("code", { textContent: `${comment.path}:${comment.line}` }), comment.text);
  const onclick = () => keepComments(drafts.get().toSpliced(index, 1));
  const item = make("li", {});
  item.append(said, make("button", { textContent: "Remove", onclick }));
  return item;
}

function linesOf(run: HTMLElement): { line: number; code: string }[] {
  const numbers = run.dataset.lines?.split("\n") ?? [];
  return run.textContent.split("\n").map((code, index) => ({ line: Number(numbers[index]), code }));
}

function askAbout(file: HTMLElement, runs: HTMLElement[], index: number): void {
  const { path = "", oldPath = "", base = "", commit = "" } = file.dataset;
  const lines = runs.flatMap(linesOf);
  element("#comment code").textContent = path;
  picker.replaceChildren(...lines.map(({ line, code }) => new Option(`${line}  ${code.slice(0, 100)}`)));
  picker.selectedIndex = index;
  words.value = "";
  // The dialog's `close` event comes later, when the next comment may already have emptied the form.
  dialog.onsubmit = ({ submitter }) => {
    const [line, text] = [lines[picker.selectedIndex], words.value.trim()];
    if (submitter?.getAttribute("value") !== "add" || !line || !text) return;
    const side = line.code.startsWith("-") ? { path: oldPath, commit: base } : { path, commit };
    keepComments([...drafts.get(), { ...line, ...side, text }]);
  };
  dialog.showModal();
}

/** A click on a line's number comments on it. By keyboard, each file has a button, and the line is picked from a list. */
export function commentOnClick({ target, clientX, clientY }: MouseEvent): void {
  const file = target instanceof Element && target.closest<HTMLElement>(".file");
  if (!file) return;
  const runs = [...file.querySelectorAll<HTMLElement>("pre:not(.hunk)")];
  if (target.matches(".comment")) askAbout(file, runs, 0);
  const run = runs.find((each) => each === target);
  if (!run) return;
  const { top, left } = run.getBoundingClientRect();
  const { paddingLeft, lineHeight } = getComputedStyle(run);
  if (clientX - left > Number.parseFloat(paddingLeft)) return;
  const before = runs.slice(0, runs.indexOf(run)).flatMap(linesOf).length;
  askAbout(file, runs, before + Math.floor((clientY - top) / Number.parseFloat(lineHeight)));
  words.focus();
}
