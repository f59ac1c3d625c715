import { afterAll, beforeAll, onTestFinished } from "vitest";
import { planOf, sandbox } from "../support/sandbox.js";
import { Cluster, TemporalServer } from "./cluster.js";

/** Starts a server for this file's tests. Gives a function that makes a sandbox with a cluster around it. */
export function withServer(options) {
  let server;
  beforeAll(async () => {
    server = await TemporalServer.start(options);
  });
  afterAll(() => server?.dispose());
  return ({ temporal, files = { "feature.md": planOf([]) }, agent = {}, config, ...rest } = {}) => {
    const box = sandbox({ files, agent, config: { checks: ["true"], env: ["OUT", "MACHINE"], ...config }, ...rest });
    const cluster = new Cluster(box, server, temporal);
    onTestFinished(() => cluster.dispose());
    return { box, cluster, server };
  };
}

/** Shell that says "<machine> <pid>" in $OUT/<name>, and then waits for $OUT/<name>.go. */
export function hold(name) {
  return `echo "$MACHINE $$" > "$OUT/${name}.new"; mv "$OUT/${name}.new" "$OUT/${name}"
    until [ -e "$OUT/${name}.go" ] || [ ! -d "$OUT" ]; do sleep 0.2; done`;
}

export async function holder(box, name) {
  const [machine, pid] = (await box.signal(name)).split(" ");
  return { machine, pid: Number(pid), release: () => box.write({ [`${name}.go`]: "" }, box.out) };
}

export const BUILD = 'echo "$PAWL_STEP" > "$PAWL_STEP.txt"';
export const SPEND = `result '{"usage":{"input_tokens":100,"output_tokens":10,"cost_usd":0.25}}'`;
