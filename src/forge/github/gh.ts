import { gitEnvironment, without } from "../../system/environment.ts";
import { findProgram } from "../../system/files.ts";
import { type LaunchOptions, launch } from "../../system/launch.ts";
import { ClippedText } from "../../text/clip.ts";
import { oneLine } from "../../text/inert.ts";
import { ForgeError } from "../forge.ts";

const PATIENCE_MS = 120_000;
/** Of more output than this, only the end is kept. */
const MOST_BYTES = 64 << 20;
/** Each would have gh colour its JSON, or write among it. */
const DISPLAY_VARIABLES = ["GH_FORCE_TTY", "CLICOLOR_FORCE", "GH_DEBUG", "DEBUG"];

/** Runs the user's `gh`, and gives what it printed. A failure is a `ForgeError`. */
export async function gh(options: LaunchOptions, args: string[], input = ""): Promise<Buffer> {
  if (!findProgram("gh", options.env))
    throw new ForgeError("`gh` was not found; install the GitHub CLI and run `gh auth login`");
  const env = {
    ...without(gitEnvironment(options.env), DISPLAY_VARIABLES),
    GH_PROMPT_DISABLED: "1",
    GH_NO_UPDATE_NOTIFIER: "1",
  };
  const { child, exit, end } = launch("gh", args, { ...options, env });
  const chunks: Buffer[] = [];
  const errors = new ClippedText(4000);
  let bytes = 0;
  child.stdout.on("data", (chunk: Buffer) => {
    chunks.push(chunk);
    for (bytes += chunk.length; bytes > MOST_BYTES; ) bytes -= chunks.shift()?.length ?? 0;
  });
  child.stderr.setEncoding("utf8").on("data", errors.add);
  child.stdin.end(input);
  end(PATIENCE_MS);
  const { code, ended } = await exit;
  options.signal?.throwIfAborted();
  const output = Buffer.concat(chunks);
  if (code === 0) return output;
  const said = ended ? "it timed out" : errors.toString() || output.subarray(0, 4000).toString();
  throw new ForgeError(`gh failed: ${oneLine(said.replace(/^gh: /, ""), 1000)}`);
}
