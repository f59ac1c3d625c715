import { createInterface } from "node:readline/promises";
import { isInBackground } from "../api/workspace.ts";

/** Whether a person is at a terminal that the UI can take over, and has not asked for lines instead. */
export function wantsUi({ json, plain }: { json?: boolean; plain?: unknown }): boolean {
  const { CI, CONTINUOUS_INTEGRATION, TERM } = process.env;
  const isCi = [CI, CONTINUOUS_INTEGRATION].some((value) => value && value !== "0" && value !== "false");
  const isTerminal = Boolean(process.stdin.isTTY && process.stdout.isTTY) && TERM !== "dumb";
  return isTerminal && !json && !plain && !isCi && !isInBackground();
}

/** A person's answer to a question of yes or no. Ctrl-C and Ctrl-D say no. */
export async function answerTo(question: string, output: NodeJS.WriteStream): Promise<string> {
  const lines = createInterface({ input: process.stdin, output });
  const closed = new Promise<string>((resolve) => lines.once("close", () => resolve("n")));
  const answer = await Promise.race([lines.question(question), closed]).catch(() => "n");
  lines.close();
  return answer.trim();
}
