import { catchUp } from "./live.ts";
import { stored } from "./stored.ts";

const MOST_LOOKS = 10;
/** The tips at which the person has seen the change, latest first. */
const looks = stored<{ tip: string; at: number }[]>("looks", []);
const when = new Intl.DateTimeFormat(undefined, { weekday: "short", hour: "numeric", minute: "2-digit" });

/** Notes that the change is in view, and offers to show only what came after each earlier look. */
export function offerLooks(): void {
  const menu = document.querySelector<HTMLSelectElement>("#since");
  const { tip } = document.querySelector<HTMLElement>("#change:not([hidden]) #files")?.dataset ?? {};
  if (!menu || !tip || menu.dataset.tip === tip) return;
  const earlier = looks
    .get()
    .filter((look) => look.tip !== tip)
    .slice(0, MOST_LOOKS);
  looks.set([{ tip, at: Date.now() }, ...earlier]);
  const optionOf = ({ tip: value, at }: (typeof earlier)[number], index: number) =>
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
