import { createRequire } from "node:module";
import type { Queue, Server, TemporalPackage } from "../../../packages/temporal/src/contract.ts";
import type { Config } from "../../config/config.ts";
import { findPackage, serverOf } from "../../config/temporal.ts";
import type { Workspace } from "../../engine/workspace.ts";
import { messageOf, PawlError } from "../../errors.ts";
import { oneLine } from "../../text/inert.ts";
import { Exchange } from "./exchange.ts";

export type * from "../../../packages/temporal/src/contract.ts";

/** What joins a coordinator and its workers. Temporal says who does which job, and git carries all that is large. */
export interface Link {
  temporal: TemporalPackage;
  server: Server;
  queue: Queue;
  exchange: Exchange;
}

/** Reaches the server and the git remote, or says what is wrong. The caller closes `queue`. */
export async function openLink({ repository, env }: Workspace, config: Config): Promise<Link> {
  const server = serverOf(config.temporal ?? {}, repository.root, env);
  const temporal: TemporalPackage = createRequire(import.meta.url)(findPackage(repository.root));
  const queue = await temporal.connect(server).catch((error: unknown) => {
    throw new PawlError(
      "NO_SERVER",
      `The Temporal server at ${server.address} cannot be used (${oneLine(messageOf(error), 300)}). Start it, or check the address and the [temporal] table in pawl.toml. Then run the same command: nothing is lost. To do a task here instead, run it with --reset-flags.`,
    );
  });
  try {
    const exchange = new Exchange(repository.git, config.temporal?.remote ?? "origin");
    await exchange.reach();
    return { temporal, server, queue, exchange };
  } catch (error) {
    await queue.close();
    throw error;
  }
}
