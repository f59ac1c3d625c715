import { scriptsIn } from "../../proof/guard/reach.ts";
import { stagesOf } from "../../text/shell.ts";

const MANAGER = /^(?:npm|pnpm|yarn|bun|nr)$/;
const RUNS_SEVERAL = /^(?:run-[sp]|npm-run-all2?|concurrently)$/;
const HANDS_ON = /\b(?:turbo|lerna|nx|workspaces?|cd)\b| (?:--filter|--recursive|--prefix|-[rwFC]|-ws)\b/;

/** The scripts of a package.json, and which of them run which. */
export class Scripts {
  readonly #texts: Map<string, string>;

  readonly #members: Scripts[];

  /** `members` are the manifests of the packages below it. */
  constructor(manifest: string, members: string[] = []) {
    this.#members = members.map((member) => new Scripts(member));
    const all = [...scriptsIn(manifest.replace(/^\ufeff/, ""))];
    // What `npm init` writes is no test script.
    this.#texts = new Map(all.filter(([name, text]) => /^[\w:.-]+$/.test(name) && !text.includes("no test specified")));
  }

  get names(): string[] {
    return [...this.#texts.keys()];
  }

  textOf(script: string): string {
    return this.#texts.get(script) ?? "";
  }

  /** With the text of every script that it comes to. */
  allTextOf(script: string): string {
    const texts = [...this.reachedFrom(script)].map((each) => this.textOf(each));
    return [...texts, ...texts.map((text) => this.handedOnBy(text))].filter(Boolean).join("\n");
  }

  /** The text of the scripts that a shell line starts in the packages below. */
  handedOnBy(line: string): string {
    const words = HANDS_ON.test(line) ? line.split(" ") : [];
    const texts = this.#members.flatMap((member) => words.map((word) => member.allTextOf(word)));
    return texts.filter(Boolean).join("\n");
  }

  /** The scripts that a shell line starts. */
  namedIn(line: string): string[] {
    return stagesOf(line).flatMap(({ words }) => {
      // It may come after a wrapper, as in `c8 npm test`.
      const start = words.findIndex((word) => MANAGER.test(word) || RUNS_SEVERAL.test(word));
      const [program = "", ...rest] = words.slice(Math.max(0, start));
      const operands = rest.filter((word) => !/^(?:-|run$|run-script$)/.test(word));
      if (RUNS_SEVERAL.test(program)) return operands.flatMap((word) => this.#matching(word.replace(/^npm:/, "")));
      const isRunner = MANAGER.test(program) || (program === "node" && rest[0] === "--run");
      const script = operands[0] === "t" ? "test" : (operands[0] ?? "");
      return isRunner && script !== "install" && this.#texts.has(script) ? script : [];
    });
  }

  #matching(pattern: string): string[] {
    const [stem = ""] = pattern.split("*");
    return this.names.filter((name) => (stem === pattern ? name === pattern : name.startsWith(stem)));
  }

  reachedFrom(start: string): Set<string> {
    const reached = new Set([start]);
    for (const script of reached) {
      const hooks = [`pre${script}`, `post${script}`].filter((hook) => this.#texts.has(hook));
      for (const next of [...hooks, ...this.namedIn(this.textOf(script))]) reached.add(next);
    }
    return reached;
  }

  /** Leaves out each that another of them runs. */
  withoutInner(scripts: string[]): string[] {
    const runs = (outer: string, inner: string) => this.reachedFrom(outer).has(inner);
    return scripts.filter((script) => !scripts.some((other) => runs(other, script) && !runs(script, other)));
  }
}
