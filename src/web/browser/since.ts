import { catchUp } from "./live.ts";
import { stored } from "./stored.ts";

type Look = { tip: string; at: number };

const MOST_LOOKS = 10;
/** The tips at which the person has seen the change, latest first. */
const looks = stored<Look[]>("looks", []);
const when = new Intl.DateTimeFormat(undefined, { weekday: "short", hour: "numeric", minute: "2-digit" });

/** Offers to show only what came after each earlier look. */
function offer(menu: HTMLSelectElement, tip: string, earlier: Look[]): void {
  const optionOf = ({ tip: value, at }: Look, index: number) =>
    new Option(
      `Since ${index === 0 ? "your last look" : "your look"}, ${when.format(at)}`,
      value,
      false,
      value === menu.value,
    );
  menu.replaceChildren(new Option("All changes", ""), ...earlier.map(optionOf));
  menu.hidden = earlier.length === 0;
  menu.dataset.tip = tip;
  menu.onchange = () => {
    const { dataset } = menu.nextElementSibling as HTMLElement;
    dataset.src = `${dataset.src?.split("?")[0]}${menu.value && `?since=${menu.value}`}`;
    void catchUp();
  };
}

/** A look is the person opening the change or touching it. What lands in a page that was only left open is unseen. */
export function keepLooks(): void {
  let looking = true;
  const update = () => {
    const menu = document.querySelector<HTMLSelectElement>("#since");
    const { tip } = document.querySelector<HTMLElement>("#change:not([hidden]) #files")?.dataset ?? {};
    if (!menu || !tip) return;
    const all = looks.get();
    const earlier = all.filter((look) => look.tip !== tip).slice(0, MOST_LOOKS);
    if (looking && all[0]?.tip !== tip) looks.set([{ tip, at: Date.now() }, ...earlier]);
    looking = false;
    if (menu.dataset.tip !== tip) offer(menu, tip, earlier);
  };
  addEventListener("refreshed", update);
  for (const event of ["hashchange", "pointerdown", "keydown", "wheel"])
    addEventListener(event, () => {
      looking = true;
      update();
    });
}
