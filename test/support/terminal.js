import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { findTool, PAWL, until } from "./sandbox.js";
import { lacks } from "./tools.js";

export const lacksTmux = lacks("tmux");

let opened = 0;

/** A shell in a real terminal, on a tmux server of its own, with a sandbox's environment and `pawl` on its PATH. */
export class Terminal {
  #box;
  #name = `terminal-${++opened}`;

  constructor(box, { columns = 120, rows = 36, env = {}, cwd = box.root } = {}) {
    if (!findTool("tmux")) throw new Error("This needs tmux on PATH.");
    this.#box = box;
    box.script("pawl", `exec node '${PAWL}' "$@"`);
    const variables = Object.entries({
      ...box.env,
      TERM: "xterm-256color",
      LANG: "C.UTF-8",
      PS1: "$ ",
      HISTFILE: "",
      ...env,
    });
    const shell = ["env", "-i", ...variables.map((pair) => pair.join("=")), "bash", "--norc", "--noprofile"];
    const size = ["-x", String(columns), "-y", String(rows)];
    this.#tmux(
      "start-server",
      ";",
      "set",
      "-g",
      "status",
      "off",
      ";",
      "new-session",
      "-d",
      ...size,
      "-c",
      cwd,
      ...shell,
    );
    this.#tmux("pipe-pane", `cat >> '${join(box.out, this.#name)}'`);
  }

  /** Types a command. `exitCode` gives how it ended. */
  run(command) {
    rmSync(join(this.#box.out, `${this.#name}.exit`), { force: true });
    return this.type(`${command}; echo $? > "$OUT/${this.#name}.exit"`).press("Enter");
  }

  async exitCode() {
    return Number(await until(() => this.#box.read(`${this.#name}.exit`, this.#box.out), "the command to end"));
  }

  type(text) {
    this.#tmux("send-keys", "-l", "--", text);
    return this;
  }

  /** Keys by tmux's names, such as `Down` and `C-c`. */
  press(...keys) {
    this.#tmux("send-keys", ...keys);
    return this;
  }

  paste(text) {
    this.#tmux("set-buffer", "--", text, ";", "paste-buffer", "-p");
    return this;
  }

  resize(columns, rows) {
    this.#tmux("resize-window", "-x", String(columns), "-y", String(rows));
  }

  /** What is on the screen. `-e` adds the colours, and `-S -` the scrollback. */
  screen(...flags) {
    return this.#tmux("capture-pane", "-p", ...flags).replace(/\n$/, "");
  }

  /** Waits until one screen shows all of these texts and patterns, and gives that screen. */
  sees(...wanted) {
    const has = (screen, each) => (typeof each === "string" ? screen.includes(each) : each.test(screen));
    const look = () => [this.screen()].find((screen) => wanted.every((each) => has(screen, each)));
    return until(look, wanted.join(" and ")).catch((error) => {
      throw new Error(`${error.message} on:\n${this.screen()}`);
    });
  }

  /** One of tmux's facts about the terminal, such as `alternate_on`. */
  fact(name) {
    return this.#tmux("display-message", "-p", `#{${name}}`).trim();
  }

  /** Every byte that the terminal has been sent. */
  get received() {
    return this.#box.read(this.#name, this.#box.out) ?? "";
  }

  /** As closing the window does, this hangs up on whatever runs in it. */
  close() {
    try {
      this.#tmux("kill-server");
    } catch {
      // It was closed before.
    }
  }

  #tmux(...args) {
    const server = ["-u", "-f", "/dev/null", "-S", join(this.#box.top, this.#name)];
    const env = { ...this.#box.env, LANG: "C.UTF-8" };
    return execFileSync(findTool("tmux"), [...server, ...args], { env, encoding: "utf8", stdio: "pipe" });
  }
}
