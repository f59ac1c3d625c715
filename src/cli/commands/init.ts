import { init, initByTrying } from "../../api/init.ts";
import { EXIT, PawlError, usageError } from "../../errors.ts";
import { plural } from "../../text/phrases.ts";
import { here } from "../here.ts";
import { interruptible } from "../interrupt.ts";
import { paint, print, table } from "../paint.ts";
import { examples, type Program, type Reply, replying } from "../reply.ts";
import { answerTo } from "../terminal.ts";

const NEXT = `Next, commit pawl.toml. Then:
  pawl prove                 checks a change of your own, with no agent
  pawl do "<what you want>"  has agents make a change`;

export function defineInit(program: Program): void {
  program
    .command("init")
    .description("find the agents and the checks, and write a commented pawl.toml")
    .option("--try", "run the setup and the checks first, and have an agent find better ones if they fail")
    .option("-y, --yes", "with --try, pay the agent without asking")
    .addHelpText("after", examples("pawl init", "pawl init --try"))
    .action(
      replying(async (flags, command) => {
        if (flags.try) return tryFirst(flags.yes === true, !command.optsWithGlobals().json);
        if (flags.yes) throw usageError("--yes needs --try, as nothing else here asks.");
        const data = await init(here());
        const text = () =>
          data.created
            ? `Wrote ${data.path}.\n\n${tableOf(data)}\n\n${data.checks.length > 0 ? "These are guesses, so they are comments there. " : ""}Next: pawl init --try`
            : `${data.path} already exists, and was left as it is.`;
        return { data, text };
      }),
    );
}

function tableOf({ checks, setup, agents, suggestions }: Awaited<ReturnType<typeof init>>): string {
  return table([
    ["Checks", checks.join(", ") || "none found: add your test command to `checks`"],
    ["Setup", setup.join(", ") || "none needed"],
    ["Agents", agents.join(", ") || "none on PATH: install a client, or fill in an [agents] table"],
    ...suggestions.map((command, index) => [index === 0 ? "Your CI also runs" : "", command]),
  ]);
}

async function tryFirst(yes: boolean, mayAsk: boolean): Promise<Reply> {
  const result = await interruptible((signal) =>
    initByTrying(here(), {
      signal,
      onProgress: (message) => print(process.stderr, paint("dim", message)),
      maySpend: async (agent, { fault }) =>
        yes || (mayAsk && (await agrees(`${fault}\n\nHave ${agent} look for other commands? That may be billed.`))),
    }).catch((error: unknown) => {
      if (!signal.aborted) throw error;
      throw new PawlError("INTERRUPTED", "Interrupted. Nothing was written.", { exit: EXIT.interrupted });
    }),
  );
  const { data } = result;
  const { fault = "", tests = 0 } = data.trials.at(-1) ?? {};
  const calls = data.usage.cost_usd > 0 ? `The agent used $${data.usage.cost_usd.toFixed(2)}.` : "";
  const parts = data.passed
    ? [
        `These pass in a new worktree${tests > 0 ? `, with ${plural(tests, "test")}` : ""}, and are in ${data.path}.`,
        tableOf(data),
        data.remark,
      ]
    : [fault, data.remark];
  const next = data.passed ? NEXT : "";
  return { ...result, text: () => [...parts, calls, next].filter(Boolean).join("\n\n") };
}

/** Without a terminal, or once it is closed, the answer is no. */
async function agrees(question: string): Promise<boolean> {
  if (!process.stdin.isTTY || !process.stderr.isTTY) return false;
  print(process.stderr, question);
  return /^y(?:es)?$/i.test(await answerTo("[y/N] ", process.stderr));
}
