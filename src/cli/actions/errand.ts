import { runInBackground } from "../../modes/pull/background-run.ts";
import { here } from "../here.ts";
import { interruptible } from "../interrupt.ts";

export async function errand(name: string): Promise<null> {
  await interruptible((signal) => runInBackground(here(), name, signal));
  return null;
}
