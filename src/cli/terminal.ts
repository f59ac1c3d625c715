import { isInBackground } from "../api/workspace.ts";

/** Whether a person is at a terminal that the UI can take over, and has not asked for lines instead. */
export function wantsUi({ json, plain }: { json?: boolean; plain?: unknown }): boolean {
  const { CI, CONTINUOUS_INTEGRATION, TERM } = process.env;
  const isCi = [CI, CONTINUOUS_INTEGRATION].some((value) => value && value !== "0" && value !== "false");
  const isTerminal = Boolean(process.stdin.isTTY && process.stdout.isTTY) && TERM !== "dumb";
  return isTerminal && !json && !plain && !isCi && !isInBackground();
}
