import type { Config } from "../../config/config.ts";
import type { Git } from "../../git/git.ts";
import { fileAt } from "../../git/objects.ts";
import type { Finding } from "../../proof/finding.ts";
import { digest } from "../../text/digest.ts";
import { oneLine } from "../../text/inert.ts";
import { short } from "../../text/phrases.ts";
import { hideAll, mapStrings } from "../../text/redact.ts";
import type { Secret } from "../../text/secrets.ts";
import { knownSecrets, placesIn, type SecretSources } from "./known.ts";
import { type Match, matchRules } from "./rules.ts";

const MAX_RULED_BYTES = 8 << 20;

/** A commit's message, a folder's list of names, or one version of a file. */
interface Place {
  type: string;
  id: string;
  path: string;
  /** The first commit that has it. */
  commit: string;
}

interface Sighting extends Match {
  place: Place;
}

export async function openGate(sources: SecretSources, config: Config): Promise<SecretGate> {
  return new SecretGate(sources.repository.git, knownSecrets(sources, await placesIn(sources, config)));
}

/** What every commit, push and pull request passes. Nothing that one of `bases` holds is a secret to it. */
export class SecretGate {
  readonly #git: Git;
  readonly #known: Match[];

  constructor(git: Git, known: readonly Secret[]) {
    this.#git = git;
    this.#known = known.map(({ value, name, file }) => ({
      value,
      what: `${name ? `the value of ${name}` : "a value"} from ${file ?? "the environment"}`,
    }));
  }

  /**
   * Reads all that a push of `heads` would add to `bases`: each message, name and version of a file, even one that a
   * later commit removes. `approved` are the `digests` of findings that a person let through.
   */
  async judge(heads: string[], bases: string[], approved: readonly string[] = []): Promise<Finding[]> {
    const seen = await this.#sightings(heads, bases);
    const isHeld = await this.#heldBy(bases, seen);
    const groups = new Map<string, [Sighting, ...Sighting[]]>();
    for (const sighting of seen.filter(({ value }) => !isHeld(value) && !approved.includes(digest(value)))) {
      const key = `${sighting.place.id} ${sighting.what}`;
      const group = groups.get(key);
      if (group) group.push(sighting);
      else groups.set(key, [sighting]);
    }
    const values = seen.map(({ value }) => value);
    const findings: Finding[] = [];
    for (const group of groups.values()) {
      const [{ place, what }] = group;
      const where = await this.#describe(group[0], heads);
      findings.push({
        kind: "secret",
        file: place.type === "blob" ? hideAll(values, place.path) : null,
        test: null,
        message: oneLine(hideAll(values, `holds a secret ${where} (${what})`), 500),
        digests: group.map(({ value }) => digest(value)),
      });
    }
    return findings;
  }

  /** For what Pawl itself writes for others to read, which is hidden instead of refused. */
  async hide<Data>(data: Data, bases: string[]): Promise<Data> {
    const texts: string[] = [];
    mapStrings(data, (text) => {
      texts.push(text);
      return text;
    });
    const values = await this.valuesIn(texts.join("\n"), bases);
    return mapStrings(data, (text) => hideAll(values, text));
  }

  /** The secrets in a text, without those that one of `bases` holds. */
  async valuesIn(text: string, bases: string[]): Promise<string[]> {
    const matches = await this.#matchesIn("", Buffer.from(text), true);
    const isHeld = await this.#heldBy(bases, matches);
    return matches.flatMap(({ value }) => (isHeld(value) ? [] : value));
  }

  /** Each secret once for each path, where it first appears. */
  async #sightings(heads: string[], bases: string[]): Promise<Sighting[]> {
    const input = [...heads, ...bases.map((base) => `^${base}`), ""].join("\n");
    const listing = await this.#git.text(["rev-list", "--objects", "--in-commit-order", "--reverse", "--stdin"], {
      input,
    });
    const sightings = new Map<string, Sighting>();
    let commit = "";
    for (const [, id = "", path = ""] of listing.matchAll(/(?<![^\n])([\da-f]{40,64})(?: ([^\n]*))?/g)) {
      const object = await this.#git.objects.read(id);
      if (!object) throw this.#git.failure(["cat-file"], { stderr: `there is no object ${id}` });
      const { type, content } = object;
      if (type === "commit") commit = id;
      const bytes = type === "commit" ? content.subarray(content.indexOf("\n\n")) : content;
      for (const match of await this.#matchesIn(path, bytes, type !== "blob" || isRuled(bytes))) {
        const key = `${type} ${path}\0${match.value}`;
        if (!sightings.has(key)) sightings.set(key, { ...match, place: { type, id, path, commit } });
      }
    }
    return [...sightings.values()];
  }

  async #matchesIn(path: string, bytes: Buffer, byRules: boolean): Promise<Match[]> {
    const known = this.#known.filter(({ value }) => bytes.includes(value));
    const ruled = byRules ? await matchRules(path, bytes.toString()) : [];
    return [...known, ...ruled];
  }

  async #heldBy(bases: string[], matches: readonly Match[]): Promise<(value: string) => boolean> {
    if (matches.length === 0 || bases.length === 0) return () => false;
    const input = [...new Set(matches.map(({ value }) => value))].join("\n");
    const plain = ["--no-color", "--no-line-number", "--no-column", "--no-recurse-submodules"];
    const args = ["grep", "-a", "-h", "-o", "-F", ...plain, "-f", "-", ...new Set(bases), "--", ":/"];
    const { stdout } = await this.#git.attempt(args, { input });
    return (value) => stdout.includes(value);
  }

  async #describe({ place: { type, id, path, commit }, value }: Sighting, heads: string[]): Promise<string> {
    if (type === "commit") return `in the message of commit ${short(commit)}`;
    if (type === "tree") return `in the name of a file in ${path || "the top folder"}`;
    const bytes = (await this.#git.objects.read(id))?.content ?? Buffer.alloc(0);
    const where = isRuled(bytes) ? `on line ${lineOf(value, bytes.toString())} of ${path}` : `in ${path}`;
    for (const head of heads) if ((await fileAt(this.#git, head, path))?.includes(value)) return where;
    return `${where} in commit ${short(commit)}, which a push would carry although it was removed later`;
  }
}

/** A binary or very large file is searched only for the values that Pawl knows. */
function isRuled(bytes: Buffer): boolean {
  return bytes.length <= MAX_RULED_BYTES && !bytes.subarray(0, 8000).includes(0);
}

function lineOf(value: string, text: string): number {
  return text.slice(0, text.indexOf(value)).split("\n").length;
}
