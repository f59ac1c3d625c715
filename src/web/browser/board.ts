import { commentOnClick, drafts, keepComments } from "./comments.ts";
import { element, home, task } from "./elements.ts";
import { catchUp, keepLive } from "./live.ts";
import { keepLooks } from "./since.ts";
import { hasUnsentWords, watchBoxes } from "./unsent.ts";

const SAID_MS = 5000;
let forgetting: number | undefined;

/** An error stays until it is clicked, or the next action. */
function say(text: string, tone: "good" | "bad"): void {
  const said = Object.assign(element("#said"), { textContent: text, className: `card said ${tone}` });
  const forget = () => said.replaceChildren();
  said.onclick = forget;
  clearTimeout(forgetting);
  if (tone === "good") forgetting = setTimeout(forget, SAID_MS);
}

/** What was typed is cleared only once the server has taken it. */
async function send(form: HTMLFormElement, button: HTMLElement | null): Promise<void> {
  if (button?.matches("[value=merge]") && drafts.get().length > 0)
    return say("Nothing was merged: you have comments that are not sent. Send them or remove them first.", "bad");
  const question = button?.dataset.confirm;
  if (form.ariaBusy === "true" || (question && !confirm(question))) return;
  const body = new URLSearchParams([...new FormData(form, button)].map(([name, value]) => [name, String(value)]));
  const keepWords = watchBoxes(form);
  form.ariaBusy = "true";
  try {
    const response = await fetch(`${home}actions`, { method: "POST", body });
    if (!response.ok) return say(await response.text(), "bad");
    const acted: { message: string; task?: string; isWarning?: boolean } = await response.json();
    form.reset();
    if (form.id === "send-comments") keepComments([]);
    if (acted.task && acted.task !== task) {
      sessionStorage.setItem("said", acted.message);
      return location.assign(`${home}tasks/${encodeURIComponent(acted.task)}`);
    }
    say(acted.message, acted.isWarning ? "bad" : "good");
    await catchUp();
  } catch {
    say("The board's server does not answer. What you typed is still here.", "bad");
  } finally {
    form.ariaBusy = null;
    keepWords();
  }
}

addEventListener("submit", (event) => {
  if (!(event.target instanceof HTMLFormElement && event.target.matches(".action"))) return;
  event.preventDefault();
  void send(event.target, event.submitter);
});
addEventListener("keydown", ({ target, key, ctrlKey, metaKey }) => {
  const form = key === "Enter" && (ctrlKey || metaKey) && target instanceof HTMLTextAreaElement && target.form;
  // Words that were typed are never meant for the button that approves.
  if (form) form.requestSubmit(form.querySelector<HTMLElement>("button:not([value=approve])"));
});
addEventListener("beforeunload", (event) => hasUnsentWords() && event.preventDefault());
addEventListener("click", commentOnClick);
addEventListener("storage", () => keepComments());
say(sessionStorage.getItem("said") ?? "", "good");
sessionStorage.removeItem("said");
keepComments();
keepLooks();
void keepLive();
