import { examine } from "../../api/doctor.ts";
import { EXIT } from "../../errors.ts";
import { interruptible } from "../interrupt.ts";
import { paint, table } from "../paint.ts";
import { examples, type Program, replying } from "../reply.ts";

const SYMBOLS = { pass: paint("green", "✓"), warn: paint("yellow", "!"), fail: paint("red", "✗") };

export function defineDoctor(program: Program): void {
  program
    .command("doctor")
    .description("check that Pawl can run here, changing nothing")
    .option("--call", "make one real, tiny call to each agent, which may be billed")
    .addHelpText("after", examples("pawl doctor", "pawl doctor --call"))
    .action(
      replying(async ({ call }) => {
        const checks = await interruptible((signal) => examine(process.cwd(), process.env, { call, signal }));
        const count = (status: keyof typeof SYMBOLS) => checks.filter((check) => check.status === status).length;
        return {
          data: { checks, summary: { passed: count("pass"), warnings: count("warn"), failures: count("fail") } },
          text: () => table(checks.map(({ name, status, message }) => [SYMBOLS[status], name, message])),
          exit: count("fail") > 0 ? EXIT.failed : EXIT.done,
        };
      }),
    );
}
