import * as z from "zod";
import type { LaunchOptions } from "../../system/launch.ts";
import { ForgeError, type Home, unlessRefused } from "../forge.ts";
import type { QuietTime } from "../quiet.ts";
import { gh } from "./gh.ts";
import { complaintsIn, errorOf, parsed, responseOf, shaped } from "./response.ts";

const MOST_PAGES = 100;
/** Newer versions of gh print no text that has colours in it without this flag, and older ones do not know it. */
const ANY_BYTES = "--allow-escape-sequences";
/** The parts of an answer that a token may be unable to read, and that can be had in another way. */
const CHECK_FIELDS: unknown[] = ["statusCheckRollup", "checkSuites", "rules", "refUpdateRule"];

/** A list that comes a page at a time. `on` is the type that holds it. */
export interface List<Item> {
  on: string;
  field: string;
  fields: string;
  item: z.ZodType<Item>;
  filter?: string;
}

export function pageOf({ field, fields, filter = "" }: List<unknown>, after = ""): string {
  return `${field}(first: 100 ${filter} ${after}) { pageInfo { hasNextPage endCursor } nodes { ${fields} } }`;
}

export const page = z.object({
  pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullish() }),
  nodes: z.array(z.unknown()).nullable(),
});

/** GitHub's GraphQL and REST APIs, as far as one repository goes, through `gh api`. */
export class Api {
  constructor(
    private readonly options: LaunchOptions,
    private readonly quiet: QuietTime,
    /** Null for gh's usual host, and no repository. */
    readonly home: Home | null,
  ) {}

  /** `$owner` and `$name` are given. `forbidden` are the checks' fields that the token may not read, or not whole. */
  async query<Data>(query: string, variables: object, shape: z.ZodType<Data>) {
    const input = JSON.stringify({
      query,
      variables: { owner: this.home?.owner, name: this.home?.name, ...variables },
    });
    const { response, failure } = await this.#request(["graphql", "--input", "-"], input);
    const errors = failure ? complaintsIn(response).errors : [];
    const forbidden = errors.flatMap(({ type, path }) =>
      type === "FORBIDDEN" ? (path.find((part) => CHECK_FIELDS.includes(part)) ?? []) : [],
    );
    if (failure && (errors.length === 0 || forbidden.length < errors.length)) throw errorOf(response, failure);
    return { ...shaped(parsed(response.body, z.object({ data: z.unknown() })).data, shape), forbidden };
  }

  async mutate(name: string, input: object): Promise<void> {
    const type = `${name.charAt(0).toUpperCase()}${name.slice(1)}Input`;
    const query = `mutation($input: ${type}!) { ${name}(input: $input) { clientMutationId } }`;
    await this.query(query, { input }, z.object({}));
  }

  /** A whole list, from its first page. `id` is that of whatever holds it. */
  async all<Item>(id: string, list: List<Item>, first: z.infer<typeof page>) {
    const query = `query($id: ID!, $after: String) { node(id: $id) { ... on ${list.on} { list: ${pageOf(list, "after: $after")} } } }`;
    const answer = z.object({ node: z.object({ list: page }) });
    const pages = [first];
    for (let last = first; last.pageInfo.hasNextPage; pages.push(last)) {
      if (pages.length === MOST_PAGES) throw tooMany(list.field);
      last = (await this.query(query, { id, after: last.pageInfo.endCursor }, answer)).node.list;
    }
    const nodes = pages.flatMap((each) => each.nodes ?? []);
    return nodes.flatMap((node) => (node === null ? [] : (shaped(node, list.item) ?? []))) as NonNullable<Item>[];
  }

  /** The REST address of something in the repository. */
  pathTo(path: string): string {
    return `repos/${this.home?.owner}/${this.home?.name}/${path}`;
  }

  /** A whole list from the REST API, which gives it under `field`. */
  async list<Item>(path: string, field: string, item: z.ZodType<Item>): Promise<Item[]> {
    const items: Item[] = [];
    for (let number = 1; number <= MOST_PAGES; number++) {
      const address = `${this.pathTo(path)}${path.includes("?") ? "&" : "?"}per_page=100&page=${number}`;
      const more = parsed(await this.get(address), z.object({ [field]: z.array(item) }))[field] ?? [];
      items.push(...more);
      if (more.length < 100) return items;
    }
    throw tooMany(field);
  }

  async get(address: string, ...flags: string[]): Promise<Buffer> {
    const { response, failure } = await this.#request([address, ...flags]);
    if (!failure) return response.body;
    if (flags.length === 0 && failure.includes(ANY_BYTES)) return this.get(address, ANY_BYTES);
    throw errorOf(response, failure);
  }

  /** Runs one of gh's own commands. Those give no cause but in prose, so after a failure the API is asked how it is. */
  async command(args: string[], input?: string): Promise<string> {
    this.quiet.keep();
    const { output, failure } = await gh(this.options, args, input);
    if (!failure) return output.toString();
    await unlessRefused(this.query("{ __typename }", {}, z.object({}))).catch((error: unknown) => {
      throw error instanceof ForgeError ? new ForgeError(error.kind, failure, error) : error;
    });
    throw new ForgeError("refused", failure);
  }

  get host(): string | undefined {
    return this.options.env.GH_HOST || this.home?.host;
  }

  async #request(args: string[], input?: string) {
    this.quiet.keep();
    const host = this.host ? ["--hostname", this.host] : [];
    const { output, failure } = await gh(this.options, ["api", ...args, "--include", ...host], input);
    const response = responseOf(output);
    if (failure) this.quiet.beginAfter(errorOf(response, failure));
    return { response, failure };
  }
}

function tooMany(field: string): ForgeError {
  return new ForgeError("refused", `there are more ${field} than the limit of 10,000`);
}
