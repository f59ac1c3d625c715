import { serve } from "../../mcp/server.ts";
import { PAWL_COMMAND } from "../../system/installation.ts";

export async function mcp(): Promise<null> {
  const runner = [...PAWL_COMMAND, "errand"] as const;
  await serve({ cwd: process.cwd(), env: process.env, runner });
  return null;
}
