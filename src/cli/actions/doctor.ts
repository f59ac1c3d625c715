import { examine } from "../../api/doctor.ts";
import { EXIT } from "../../errors.ts";
import { paint, table } from "../paint.ts";
import type { Reply } from "../reply.ts";

const SYMBOLS = { pass: paint("green", "✓"), warn: paint("yellow", "!"), fail: paint("red", "✗") };

export async function doctor(): Promise<Reply> {
  const checks = await examine(process.cwd(), process.env);
  const count = (status: keyof typeof SYMBOLS) => checks.filter((check) => check.status === status).length;
  return {
    data: { checks, summary: { passed: count("pass"), warnings: count("warn"), failures: count("fail") } },
    text: () => table(checks.map(({ name, status, message }) => [SYMBOLS[status], name, message])),
    exit: count("fail") > 0 ? EXIT.failed : EXIT.done,
  };
}
