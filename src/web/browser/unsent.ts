// A live page may lose a box while a person is typing in it. Their words then move to the tray.
import { element } from "./elements.ts";

const card = element("#unsent");
const kept = element<HTMLTextAreaElement>("#unsent textarea");
element("#unsent button").onclick = () => {
  kept.value = "";
  card.hidden = true;
};

/** Notes the boxes in a part of the page, and gives a function that keeps the words of those that have gone since. */
export function watchBoxes(part: HTMLElement): () => void {
  const boxes = [...part.querySelectorAll("textarea")];
  const focused = document.activeElement;
  return () => {
    for (const box of boxes) {
      if (box.isConnected || !isUnsent(box)) continue;
      kept.value = [kept.value, box.value].filter(Boolean).join("\n\n");
      card.hidden = false;
      if (box === focused) kept.focus();
    }
  };
}

export function hasUnsentWords(): boolean {
  return [...document.querySelectorAll<HTMLTextAreaElement>("main textarea, #unsent textarea")].some(isUnsent);
}

/** A form that is being sent may go before its answer comes. */
function isUnsent(box: HTMLTextAreaElement): boolean {
  return box.value.trim() !== "" && !box.closest("[aria-busy=true]");
}
