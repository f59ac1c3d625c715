import { init } from "../../api/init.ts";
import { here } from "../here.ts";
import { table } from "../paint.ts";
import type { Program } from "../reply.ts";
import { examples, replying } from "../reply.ts";

export function defineInit(program: Program): void {
  program
    .command("init")
    .description("find the agents and the checks, and write a commented pawl.toml")
    .addHelpText("after", examples("pawl init"))
    .action(
      replying(async () => {
        const data = await init(here());
        const { path, created, checks, setup, agents, suggestions } = data;
        const found = table([
          ["Checks", checks.join(", ") || "none found: add your test command to `checks`"],
          ["Setup", setup.join(", ") || "none needed"],
          ["Agents", agents.join(", ") || "none on PATH: install a client, or fill in an [agents] table"],
          ...suggestions.map((command, index) => [index === 0 ? "Your CI also runs" : "", command]),
        ]);
        const text = () =>
          created
            ? `Wrote ${path}.\n\n${found}\n\nNext: pawl run <plan file> --dry-run`
            : `${path} already exists, and was left as it is.`;
        return { data, text };
      }),
    );
}
