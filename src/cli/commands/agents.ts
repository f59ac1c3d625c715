import { agents } from "../../api/agents.ts";
import { here } from "../here.ts";
import { paint, table } from "../paint.ts";
import { examples, type Program, replying } from "../reply.ts";

export function defineAgents(program: Program): void {
  program
    .command("agents")
    .description("show which agents are available, or set that")
    .argument("[name]")
    .option(
      "--unavailable [until]",
      "leave it alone until an ISO time, or for a while such as 90m or 5h (default: 30m)",
    )
    .option("--reason <text>", "why it is unavailable")
    .option("--available", "use it again")
    .addHelpText(
      "after",
      examples("pawl agents", "pawl agents claude --unavailable 5h", "pawl agents claude --available"),
    )
    .action(
      replying((name, flags) => {
        const { data, roleCount } = agents(here(), name, flags);
        const rows = data.agents.map(({ name, kind, available, unavailable_until, reason, roles }) => {
          const away = unavailable_until
            ? paint("yellow", `unavailable until ${unavailable_until}: ${reason}`)
            : paint("dim", reason ?? "");
          return [
            name,
            kind,
            available ? paint("green", "available") : away,
            roles.length === roleCount ? "every role" : roles.join(", "),
          ];
        });
        return { data, text: () => table(rows) };
      }),
    );
}
