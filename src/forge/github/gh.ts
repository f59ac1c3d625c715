import { gitEnvironment, without } from "../../system/environment.ts";
import { findProgram } from "../../system/files.ts";
import { type LaunchOptions, launch } from "../../system/launch.ts";
import { ClippedText } from "../../text/clip.ts";
import { oneLine } from "../../text/inert.ts";
import { ForgeError } from "../forge.ts";

const PATIENCE_MS = 120_000;
/** Of more output than this, the first chunk and the end are kept. */
const MOST_BYTES = 64 << 20;
/** Each would have gh colour its JSON, or write among it. */
const DISPLAY_VARIABLES = ["GH_FORCE_TTY", "CLICOLOR_FORCE", "GH_DEBUG", "DEBUG"];
const EXIT_NOT_LOGGED_IN = 4;

export interface Printed {
  output: Buffer;
  /** Null if it succeeded. */
  failure: string | null;
}

/** Runs the user's `gh`. It throws only for the causes that are known without reading what gh says. */
export async function gh(options: LaunchOptions, args: string[], input = ""): Promise<Printed> {
  if (!findProgram("gh", options.env))
    throw new ForgeError("uninstalled", "`gh` was not found; install the GitHub CLI and run `gh auth login`");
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
    for (bytes += chunk.length; bytes > MOST_BYTES; ) bytes -= chunks.splice(1, 1)[0]?.length ?? 0;
  });
  child.stderr.setEncoding("utf8").on("data", errors.add);
  child.stdin.end(input);
  end(PATIENCE_MS);
  const { code, ended } = await exit;
  options.signal?.throwIfAborted();
  const output = Buffer.concat(chunks);
  if (code === 0) return { output, failure: null };
  if (ended) throw new ForgeError("down", "gh failed: it timed out");
  const said = errors.toString() || output.subarray(0, 4000).toString();
  const failure = `gh failed: ${oneLine(said.replace(/^gh: /, ""), 1000)}`;
  if (code === EXIT_NOT_LOGGED_IN) throw new ForgeError("refused", failure);
  return { output, failure };
}
