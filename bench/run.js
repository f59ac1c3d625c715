// Prints a Markdown table of Pawl beside its floors. `npm run bench -- waves memory` runs only those.

import { cpus, loadavg } from "node:os";
import * as boundary from "./boundary.js";
import * as commands from "./commands.js";
import * as cost from "./cost.js";
import * as pages from "./pages.js";
import * as peers from "./peers.js";
import * as runs from "./runs.js";

const all = { ...cost, ...commands, ...runs, ...boundary, ...pages, ...peers };
const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(all);
const unknown = names.find((name) => !all[name]);
if (unknown) throw new Error(`There is no benchmark "${unknown}". Choose from: ${Object.keys(all).join(", ")}`);

console.log(`Node ${process.versions.node}, ${cpus().length} × ${cpus()[0].model}, load ${loadavg()[0].toFixed(1)}\n`);
console.log("| Work | Result | Aim |\n|---|---|---|");
for (const name of names) {
  for await (const { work, result, reach, met } of all[name]()) {
    console.log(`| ${work} | ${result} | ${reach ?? ""}${met ? "" : " (missed)"} |`);
  }
}
