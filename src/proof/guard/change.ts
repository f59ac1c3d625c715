export type Side = "before" | "after";

/** A change to be judged. */
export interface Change {
  /** What `git diff --name-status -z` says of it, with renames detected. */
  listing: string;
  /** A file as it was before or after the change, or null where it did not exist. */
  read(side: Side, path: string): Promise<string | null>;
  /** Every path on one side, changed or not. */
  paths(side: Side): Promise<string[]>;
  /** The files under a folder with a line that matches an extended regular expression. */
  search(side: Side, folder: string, pattern: string): Promise<string[]>;
}

/** A file's path on each side, or null where it does not exist. */
export type ChangedFile = Record<Side, string | null>;

/** The files that a change touches. Their text is read whole, since a hunk cannot tell code from a comment. */
export class ChangedFiles {
  readonly all: ChangedFile[];
  readonly #change: Change;
  readonly #texts = new Map<string, Promise<string | null>>();
  readonly #searches = new Map<string, Promise<string[]>>();

  constructor(change: Change) {
    this.#change = change;
    this.all = readListing(change.listing);
  }

  /** Any file's text, with plain line ends. Null if it does not exist. */
  text(side: Side, path: string | null): Promise<string | null> {
    if (path === null) return Promise.resolve(null);
    const known = this.#texts.get(`${side}:${path}`);
    if (known) return known;
    const text = this.#change
      .read(side, path)
      .then((raw) => raw?.replace(/^\ufeff/, "").replaceAll("\r\n", "\n") ?? null);
    this.#texts.set(`${side}:${path}`, text);
    return text;
  }

  paths(side: Side): Promise<string[]> {
    return this.#change.paths(side);
  }

  search(side: Side, folder: string, pattern: string): Promise<string[]> {
    const key = [side, folder, pattern].join("\0");
    const found = this.#searches.get(key) ?? this.#change.search(side, folder, pattern);
    this.#searches.set(key, found);
    return found;
  }

  /** A changed file's text before and after, empty where it does not exist. */
  async texts({ before, after }: ChangedFile): Promise<[before: string, after: string]> {
    const [old, now] = await Promise.all([this.text("before", before), this.text("after", after)]);
    return [old ?? "", now ?? ""];
  }
}

function readListing(listing: string): ChangedFile[] {
  const files: ChangedFile[] = [];
  const fields = listing.split("\0").reverse();
  for (let status = fields.pop(); status; status = fields.pop()) {
    const path = fields.pop() ?? null;
    const after = status.startsWith("R") ? (fields.pop() ?? null) : path;
    files.push({ before: status === "A" ? null : path, after: status === "D" ? null : after });
  }
  return files;
}
