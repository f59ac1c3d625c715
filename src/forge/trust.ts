import type { Forge, Home, Person } from "./forge.ts";

/** Whose words are obeyed: the user's, those of people with write access, and those of the listed bots. */
export class Trust {
  readonly #access = new Map<string, boolean | null>();

  constructor(
    private readonly forge: Forge,
    private readonly bots: string[],
  ) {}

  /** From a fork, the forge tells nobody's access. `pushers` are those whom it has shown to have it all the same. */
  async has(home: Home, { author, isBot, isViewers }: Person, pushers: string[] = []): Promise<boolean> {
    if (isBot) return this.bots.map(botName).includes(botName(author));
    if (isViewers) return true;
    if (!author) return false;
    if (!this.#access.has(author)) this.#access.set(author, await this.forge.mayWrite(home, author));
    return this.#access.get(author) ?? pushers.includes(author);
  }
}

function botName(login: string): string {
  return login.toLowerCase().replace(/^@|\[bot\]$/g, "");
}
