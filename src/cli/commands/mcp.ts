import { runInBackground } from "../../api/background.ts";
import { here } from "../here.ts";
import { interruptible } from "../interrupt.ts";
import type { Program } from "../reply.ts";
import { examples } from "../reply.ts";

export function defineMcp(program: Program): void {
  program
    .command("mcp")
    .description("serve this repository to an MCP client, over stdio")
    .addHelpText("after", examples("claude mcp add pawl -- pawl mcp", "codex mcp add pawl -- pawl mcp"))
    .action(async () => (await import("../../mcp/server.ts")).serve(process.cwd(), process.env));
  // A server that was started before an upgrade still calls it by this name.
  program
    .command("errand", { hidden: true })
    .description("a background run of pawl mcp")
    .argument("<name>")
    .action((name) => interruptible((signal) => runInBackground(here(), name, signal)));
}
