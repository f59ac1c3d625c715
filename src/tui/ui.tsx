import type { Key } from "node:readline";
import { type Instance, render, renderToString } from "ink";
import type { Workspace } from "../api/view.ts";
import { messageOf } from "../errors.ts";
import { Controls, type Host } from "./controls.ts";
import { closingFrame, frameOf } from "./frame.ts";
import { Screen, withoutColourIfUnwanted } from "./screen.ts";
import { Session, type Watched } from "./session.ts";
import { isClosing } from "./task-pages.ts";
import { FrameView } from "./view.tsx";

const POLL_MS = 150;
/** It may share its process with a runner, so it rests this many times as long as it drew. */
const REST = 8;

/** The terminal UI. It has the terminal from when it is made until `close`. */
export class Ui {
  readonly #session: Session;
  readonly #controls: Controls;
  readonly #screen: Screen;
  readonly #rung = new Set<number>();
  #ink: Instance | undefined;
  #timer: NodeJS.Timeout | undefined;
  #drawn = "";
  #isOpen = true;

  constructor(workspace: Workspace, watched: Watched, quit: Host["quit"]) {
    this.#session = new Session(workspace, watched, () => this.#drawIn(0));
    this.#controls = new Controls(this.#session, {
      quit: (how) => {
        this.#session.say("Stopping…", "yellow");
        quit(how);
      },
      lend: (use) => this.#screen.lend(use),
    });
    this.#screen = new Screen({
      onKey: (key) => this.#onKey(key),
      onResize: () => {
        this.#drawn = "";
        this.#drawIn(0);
      },
      onHangUp: () => quit("interrupted"),
    });
    this.#draw();
  }

  /** Repeats what was printed before the UI covered it. It stays until a key is pressed. */
  repeat(messages: string[]): void {
    this.#session.say(messages.join(" · "), "yellow", true);
    this.#drawIn(0);
  }

  /** Gives the terminal back, with the verdict and the gardener's results of a task that has ended. */
  async close(): Promise<void> {
    this.#isOpen = false;
    clearTimeout(this.#timer);
    this.#screen.close();
    this.#ink?.unmount();
    await this.#controls.close();
    this.#refresh();
    const { snapshot } = this.#session;
    if (!snapshot?.view.hasEnded || !isClosing(snapshot.view)) return;
    const { columns } = this.#screen.size;
    const text = renderToString(<FrameView frame={closingFrame(snapshot, columns)} />, { columns });
    process.stdout.write(`${withoutColourIfUnwanted(text)}\n`);
  }

  /** Keys can come faster than frames, and each must act on what the one before it did. */
  #onKey(key: Key): void {
    if (!this.#controls.press(key)) return;
    if (!this.#session.prompt) this.#compose();
    this.#drawIn(0);
  }

  #drawIn(ms: number): void {
    clearTimeout(this.#timer);
    if (this.#isOpen) this.#timer = setTimeout(() => this.#draw(), ms);
  }

  #draw(): void {
    const began = performance.now();
    const frame = this.#compose();
    const drawn = JSON.stringify(frame);
    if (frame && drawn !== this.#drawn) {
      const view = <FrameView frame={frame} />;
      const stdout = Object.assign(this.#screen.frames, this.#screen.size) as NodeJS.WriteStream;
      this.#drawn = drawn;
      // With `debug`, Ink writes each frame whole, and leaves the painting to the screen.
      if (this.#ink) this.#ink.rerender(view);
      else this.#ink = render(view, { stdout, debug: true, patchConsole: false, isScreenReaderEnabled: false });
    }
    this.#ringForNews();
    this.#drawIn(Math.max(POLL_MS, Math.min(1000, REST * (performance.now() - began))));
  }

  #compose() {
    this.#refresh();
    this.#controls.offerToAnswer();
    return this.#unlessUnreadable(() => frameOf(this.#session, this.#controls, this.#screen.size));
  }

  #refresh(): void {
    this.#unlessUnreadable(() => this.#session.refresh());
  }

  /** Whatever keeps a frame from being drawn must not end the run that it shows. */
  #unlessUnreadable<T>(read: () => T): T | null {
    try {
      return read();
    } catch (error) {
      this.#session.say(messageOf(error), "red");
      return null;
    }
  }

  #ringForNews(): void {
    const known = this.#rung.size;
    for (const { decisions } of this.#session.all) for (const { id } of decisions) this.#rung.add(id);
    if (this.#rung.size > known) this.#screen.bell();
  }
}
