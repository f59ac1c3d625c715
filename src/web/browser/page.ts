// What the report and the board share: the tabs, the filters and the marks on viewed files.
import { stored } from "./stored.ts";

const byId = (id: string) => document.getElementById(id);
const all = <Kind extends HTMLElement>(selector: string) => [...document.querySelectorAll<Kind>(selector)];
const steps = () => all<HTMLDetailsElement>(".step");
const files = () => all<HTMLDetailsElement>("#diffs > .file");
const viewed = stored<Record<string, string>>("viewed", {});
/** What a link leads to, until the page has it. The board loads the change only when it is asked for. */
let awaited = "";

function follow(hash: string): void {
  awaited = decodeURIComponent(hash.slice(1));
  showPlace();
}

function showPlace(): void {
  const tab = /^#(?:change$|f-)/.test(location.hash) ? "change" : "overview";
  for (const panel of all("#overview, #change")) panel.hidden = panel.id !== tab;
  for (const link of all<HTMLAnchorElement>(".tabs a")) link.ariaCurrent = link.hash === `#${tab}` ? "page" : null;
  const target = byId(awaited);
  if (!target) return;
  awaited = "";
  if (target instanceof HTMLDetailsElement) Object.assign(target, { hidden: false, open: true });
  (target.id === tab ? document.body : target).scrollIntoView();
}

function matcherOf(id: string): (text: string) => boolean {
  const words = document.querySelector<HTMLInputElement>(`#${id}`)?.value.toLowerCase().split(" ") ?? [];
  return (text) => words.every((word) => text.toLowerCase().includes(word));
}

/** A file is folded when it is marked as viewed, and opens again when it changes. */
function showFiles(): void {
  const [marks, matches] = [viewed.get(), matcherOf("file-filter")];
  for (const file of files()) {
    const { path = "", oldPath = "", blob, seen: before } = file.dataset;
    const marked = marks[path] === blob ? "viewed" : "stale";
    const seen = Object.hasOwn(marks, path) ? marked : "";
    if (seen !== (before ?? "")) file.open = seen !== "viewed";
    for (const box of file.querySelectorAll<HTMLInputElement>(".viewed input")) box.checked = seen === "viewed";
    for (const each of [file, byId(`to-${file.id}`) ?? file]) {
      each.hidden = !matches(path) && !matches(oldPath);
      each.dataset.seen = seen;
    }
  }
  const count = all("#diffs > [data-seen=viewed]").length;
  byId("viewed-count")?.replaceChildren(count > 0 ? `${count} viewed` : "");
}

function markViewed(file: HTMLElement, isViewed: boolean): void {
  const { path = "", blob = "" } = file.dataset;
  const { [path]: _, ...others } = viewed.get();
  viewed.set(isViewed ? { ...others, [path]: blob } : others);
  showFiles();
  file.scrollIntoView({ block: "nearest" });
}

addEventListener("hashchange", () => follow(location.hash));
addEventListener("click", ({ target }) => {
  if (!(target instanceof HTMLElement || target instanceof SVGElement)) return;
  // A link to where the page is already changes no address.
  if (target.closest("a")?.getAttribute("href") === location.hash) follow(location.hash);
  if (target.id !== "unfold") return;
  const opens = target.textContent === "Open all";
  for (const step of steps()) step.open = opens && !step.hidden;
  target.textContent = opens ? "Close all" : "Open all";
});
addEventListener("input", ({ target }) => {
  if (!(target instanceof HTMLInputElement)) return;
  const file = target.closest<HTMLElement>(".file");
  if (file) markViewed(file, target.checked);
  if (target.id === "file-filter") showFiles();
  if (target.id !== "filter") return;
  const matches = matcherOf("filter");
  for (const step of steps()) step.hidden = !matches(step.firstElementChild?.textContent ?? "");
});
addEventListener("refreshed", showPlace);
addEventListener("refreshed", showFiles);
follow(location.hash);
showFiles();
