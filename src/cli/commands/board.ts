import { once } from "node:events";
import { InvalidArgumentError } from "@commander-js/extra-typings";
import { interruptible } from "../interrupt.ts";
import { paint } from "../paint.ts";
import { examples, type Program, printReply } from "../reply.ts";

export function defineBoard(program: Program): void {
  program
    .command("board")
    .description("serve the live web page, on this machine only")
    .option("--port <n>", "listen on this port, in place of the last one", portNumber)
    .addHelpText("after", examples("pawl board", "pawl board --port 4780"))
    .action(({ port }, command) =>
      interruptible(async (signal) => {
        const stopped = once(signal, "abort");
        const { serveBoard } = await import("../../web/board/server.ts");
        const { url, close } = await serveBoard(process.cwd(), process.env, port);
        const text = () =>
          `The board is at ${paint("cyan", url)}\nWhoever has that address can run code here. Ctrl-C closes it, and runs go on.`;
        printReply("board", { data: { url }, text }, Boolean(command.optsWithGlobals().json));
        await stopped;
        close();
      }),
    );
}

function portNumber(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError("It must be a whole number, up to 65535.");
}
