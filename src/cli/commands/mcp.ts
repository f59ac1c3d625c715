import { examples, type Program } from "../reply.ts";

export function defineMcp(program: Program): void {
  program
    .command("mcp")
    .description("serve this repository to an MCP client, over stdio")
    .addHelpText("after", examples("claude mcp add pawl -- pawl mcp", "codex mcp add pawl -- pawl mcp"))
    .action(async () => (await import("../../mcp/server.ts")).serve(process.cwd(), process.env));
}
