// Plays random nights with real git: `npm run accidents -- --count 2000`, or `-- --from 17 --count 1` to see one seed.
import { parseArgs } from "node:util";
import { play } from "../test/accidents/scenario.js";

const options = { from: { type: "string", default: "1" }, count: { type: "string", default: "100" } };
const [from, count] = ["from", "count"].map((name) => Number(parseArgs({ options }).values[name]));

const endings = {};
let failed = 0;
for (let seed = from; seed < from + count; seed++) {
  const { story, ending, broken, said } = await play(seed);
  endings[ending] = (endings[ending] ?? 0) + 1;
  if (count === 1) console.log(said.at(-1));
  if (broken.length > 0) console.log(`Seed ${seed} (${story.join("; ")}): ${broken.join("\n")}`);
  failed += Number(broken.length > 0);
  if (seed % 100 === 0 || seed === from + count - 1)
    console.log(`Up to seed ${seed}: ${failed} broke a promise.`, endings);
}
process.exitCode = Number(failed > 0);
