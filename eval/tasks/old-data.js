import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { createApp } from "../src/app.js";
import { temporaryHome } from "./helpers.js";

/** Opens a file that the untouched project wrote. O1 is open, for 4 TEA and 2 MUG. I1 is for one POT, and R1 paid it. */
export function openOldData(t) {
  const file = join(temporaryHome(t), "depot.json");
  copyFileSync(new URL("old-data.json", import.meta.url), file);
  return createApp({ file, today: () => "2024-03-02" });
}
