import { fenced } from "../../../text/markdown.ts";
import { element, task } from "./elements.ts";

interface Line {
  number: number;
  /** With its sign. */
  code: string;
}

interface Comment extends Line {
  path: string;
  commit: string;
  text: string;
}

const KEY = `comments ${task}`;
const dialog = element<HTMLDialogElement>("#comment");
const picker = element<HTMLSelectElement>("#comment select");
const words = element<HTMLTextAreaElement>("#comment textarea");
let comments: Comment[] = JSON.parse(sessionStorage.getItem(KEY) ?? "[]");

/** Comments outlive a reload, until they are sent. */
export function keepComments(kept = comments): void {
  comments = kept;
  sessionStorage.setItem(KEY, JSON.stringify(comments));
  element("#comments").hidden = comments.length === 0;
  element("#comments ol").replaceChildren(...comments.map(itemOf));
  element<HTMLInputElement>("#send-comments [name=text]").value = revisionText();
}

function itemOf(comment: Comment): HTMLElement {
  const make = (tag: string, fields: object) => Object.assign(document.createElement(tag), fields);
  const said = make("span", { className: "grows said" });
  said.append(make("code", { textContent: `${comment.path}:${comment.number}` }), comment.text);
  const onclick = () => keepComments(comments.filter((each) => each !== comment));
  const item = make("li", {});
  item.append(said, make("button", { textContent: "Remove", onclick }));
  return item;
}

/** The quoted code is fenced, so that only the person's own words can ask for anything. */
function revisionText(): string {
  const parts = comments.map(({ path, number, commit, code, text }) =>
    [`On line ${number} of \`${path}\`, in the diff of commit ${commit.slice(0, 8)}.`, fenced(code, "diff"), text].join(
      "\n\n",
    ),
  );
  return [`Address ${comments.length === 1 ? "a comment" : `${comments.length} comments`} on the diff`, ...parts].join(
    "\n\n",
  );
}

function linesOf(run: HTMLElement): Line[] {
  const numbers = run.dataset.lines?.split("\n") ?? [];
  return run.textContent.split("\n").map((code, index) => ({ number: Number(numbers[index]), code }));
}

function askAbout(file: HTMLElement, runs: HTMLElement[], index: number): void {
  const { path = "", commit = "" } = file.dataset;
  const lines = runs.flatMap(linesOf);
  element("#comment code").textContent = path;
  picker.replaceChildren(...lines.map(({ number, code }) => new Option(`${number}  ${code.slice(0, 100)}`)));
  picker.selectedIndex = index;
  words.value = "";
  dialog.returnValue = "";
  dialog.onclose = () => {
    const [line, text] = [lines[picker.selectedIndex], words.value.trim()];
    if (dialog.returnValue === "add" && line && text) keepComments([...comments, { ...line, path, commit, text }]);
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
