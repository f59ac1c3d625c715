import { runErrand } from "../../modes/pull/errand.ts";
import { here } from "../here.ts";
import { interruptible } from "../interrupt.ts";

export async function errand(name: string): Promise<null> {
  await interruptible((signal) => runErrand(here(), name, signal));
  return null;
}
