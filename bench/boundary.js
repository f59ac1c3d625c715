import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { importSource } from "../scripts/import-source.js";
import { median, withRepository } from "./measure.js";

const RUNS = 101;
const CREDENTIALS = ".ssh/id .aws/config .kube/config .netrc .npmrc .config/gh/hosts.yml .docker/config.json .pypirc";
const CACHES = ".cache/a .npm/a .cargo/bin/a .m2/repository/a .gradle/a go/pkg/a .rustup/toolchains/a";

/** What the variables, the throwaway repository and the sandbox add to a check, in a home and a repository of usual size. */
export async function* boundary() {
  const source = await importSource(new URL("boundary-source.js", import.meta.url));
  const files = Object.fromEntries(Array.from({ length: 2000 }, (_, index) => [`src/${index % 50}/${index}.txt`, ""]));
  yield await withRepository({ files, tools: ["bwrap"] }, async (box) => {
    box.write(Object.fromEntries(`${CREDENTIALS} ${CACHES}`.split(" ").map((path) => [path, ""])), box.env.HOME);
    const input = Array.from({ length: 500 }, (_, index) => `create refs/tags/v${index} HEAD\n`).join("");
    spawnSync("git", ["update-ref", "--stdin"], { cwd: box.root, env: box.env, input });
    box.git("pack-refs", "--all");
    const repository = source.openRepository(source.locateRepository(box.root), box.env);
    const worktree = await source.Worktree.add(repository, join(repository.poolFolder, "slot-1"), "HEAD");
    const terms = { env: [], writable: [], keyNames: [], sandbox: true };
    const shared = { owner: { tag: box.top, record() {} }, redact: String };
    const site = {
      ...shared,
      worktree,
      jobMs: 60_000,
      boundary: await source.openBoundary({ repository, env: box.env }, terms),
    };
    const check = source.plainCommand("true");
    const ways = [
      () => source.runCheck(check, { ...shared, cwd: worktree.path, env: box.env, timeoutMs: 60_000 }),
      () => source.runCommand(site, check),
    ];
    const times = [[], []];
    for (let run = 0; run < 2 * RUNS; run++) {
      const startedAt = performance.now();
      if (!(await ways[run % 2]()).passed) throw new Error("The check failed.");
      times[run % 2].push(performance.now() - startedAt);
    }
    const [plain, confined] = times.map(median);
    return {
      work: "What the boundary adds to a check",
      result: `${(confined - plain).toFixed(1)} ms (${confined.toFixed(1)} against ${plain.toFixed(1)})`,
      reach: "≤ 20 ms",
      met: confined - plain <= 20,
    };
  });
}
