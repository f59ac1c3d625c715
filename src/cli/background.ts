// A run that outlives the MCP server or the board that started it. Its argument names the run in the store.
import { runInBackground } from "../api/background.ts";
import { here } from "./here.ts";
import { interruptible } from "./interrupt.ts";

await interruptible((signal) => runInBackground(here(), process.argv[2] ?? "", signal));
