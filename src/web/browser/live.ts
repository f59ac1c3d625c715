import { Idiomorph } from "idiomorph";
import { element, home } from "./elements.ts";
import { hasUnsentWords, watchBoxes } from "./unsent.ts";

const POLL_MS = 600;
/** A large page is asked for less often: the browser rests this many times as long as it worked. */
const REST = 2;
const PATIENCE_MS = 20_000;
const NEAR_PX = 600;
const LOST = {
  silent: "The board's server does not answer, so this page is out of date. It catches up when the server is back.",
  replaced: "The board has a new address. Open the one that `pawl board` printed.",
};

/** What the person has typed, ticked, opened or filtered is theirs, and a live part inside another looks after itself. */
const callbacks = {
  beforeNodeMorphed: (node: Node) =>
    !(
      node instanceof Element &&
      node.matches("[data-src]:not(main), textarea, select, input:not([type=hidden]), #unfold")
    ),
  beforeAttributeUpdated: (name: string) => !["open", "hidden", "aria-busy", "data-seen"].includes(name),
};

/** The server answered, with this reason. */
class Refusal extends Error {}

const loading = new Set<HTMLElement>();

async function refresh(part: HTMLElement): Promise<void> {
  const { src = "", version = '""' } = part.dataset;
  const response = await fetch(src, {
    headers: { "If-None-Match": version },
    signal: AbortSignal.timeout(PATIENCE_MS),
  });
  if (response.status === 304) return;
  if (response.status === 403) throw new Refusal(LOST.replaced);
  const text = await response.text();
  // A roadmap item's task ends when the item is prepared, and `pawl clean` removes others.
  if (response.status === 404 && part.matches("main") && !hasUnsentWords()) return location.assign(home);
  if (!response.ok) throw new Refusal(text);
  const morphed = {
    ...callbacks,
    beforeNodeMorphed: (node: Node) => node === part || callbacks.beforeNodeMorphed(node),
  };
  const keepWords = watchBoxes(part);
  if (part.childElementCount === 0) part.innerHTML = text;
  else await Idiomorph.morph(part, text, { morphStyle: "innerHTML", callbacks: morphed });
  keepWords();
  part.dataset.version = response.headers.get("ETag") ?? "";
  dispatchEvent(new Event("refreshed"));
}

function isInView(part: HTMLElement): boolean {
  if (part.closest("details:not([open]), [hidden]")) return false;
  const { top, bottom } = (part.closest("details") ?? part).getBoundingClientRect();
  return part.matches("main") || (bottom > -NEAR_PX && top < innerHeight + NEAR_PX);
}

/** Brings every live part that is in view up to date, and says so if that cannot be done. */
export async function catchUp(): Promise<void> {
  const parts = [...document.querySelectorAll<HTMLElement>("[data-src]")].filter(
    (part) => !loading.has(part) && isInView(part),
  );
  if (parts.length === 0) return;
  for (const part of parts) loading.add(part);
  const results = await Promise.allSettled(parts.map((part) => refresh(part).finally(() => loading.delete(part))));
  const failed = results.find((result) => result.status === "rejected");
  const lost = element("#lost");
  const cause = failed?.reason instanceof Refusal ? failed.reason.message : LOST.silent;
  const why = failed ? cause : "";
  // A page that could not be drawn shows the cause already.
  const isSaid = document.querySelector("main > [role=alert]")?.textContent === why;
  if (lost.textContent !== why) lost.textContent = why;
  lost.hidden = !failed || isSaid;
  Object.assign(
    element("#connection"),
    failed ? { className: "bad", textContent: "Out of date" } : { className: "good", textContent: "Live" },
  );
}

export async function keepLive(): Promise<never> {
  // Each file that arrives unfolded has a `toggle` of its own.
  let frame = 0;
  const catchUpSoon = () => {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(catchUp);
  };
  for (const event of ["toggle", "hashchange", "scrollend", "input"])
    addEventListener(event, catchUpSoon, { capture: true });
  for (;;) {
    const began = performance.now();
    if (!document.hidden) await catchUp();
    const restMs = Math.min(5000, Math.max(POLL_MS, REST * (performance.now() - began)));
    await new Promise((resolve) => setTimeout(resolve, restMs));
  }
}
