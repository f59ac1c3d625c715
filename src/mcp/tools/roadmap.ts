import * as z from "zod";
import { add, findItem, listItems, orderAfter } from "../../api/roadmap.ts";
import { oneLine } from "../../text/inert.ts";
import { plural, some } from "../../text/phrases.ts";
import { cursor, slug } from "../arguments.ts";
import { pageOf, tool } from "../tool.ts";

const after = z.array(z.string()).describe("The slugs of the items that must be done first");

export const listRoadmap = tool({
  name: "list_roadmap",
  description: "List the roadmap's items in order, with each one's state and what it waits for.",
  input: z.object({ cursor }),
  readOnly: true,
  async run(input, { roadmap }) {
    const { data, issues } = await listItems(roadmap);
    roadmap.warnOf(issues);
    const { page, ...paging } = pageOf(data.items, input.cursor);
    const lines = page.map(
      ({ slug, state, blocked, waits_for }) => `${slug}: ${state}${blocked ? `, waits for ${some(waits_for)}` : ""}`,
    );
    const items = page.map((item) => ({ ...item, description: oneLine(item.description, 200) }));
    return {
      status: "OK",
      message: [`${plural(paging.total, "item")}.`, ...lines].join("\n"),
      next: paging.next_cursor === null ? undefined : `For more, call list_roadmap with cursor ${paging.next_cursor}.`,
      data: { items, ...paging },
    };
  },
});

export const addItemTool = tool({
  name: "add_item",
  description: "Add a pending item at the end of the roadmap, and commit that.",
  input: z.object({
    slug: z.string().describe("Lowercase letters, digits and hyphens"),
    description: z.string().optional(),
    after: after.optional(),
  }),
  async run({ slug, description = "", after = [] }, { roadmap }) {
    const listed = await findItem(roadmap, slug);
    const isRepeat = listed?.description === oneLine(description) && after.every((each) => listed.after.includes(each));
    const item = isRepeat ? listed : (await add(roadmap, slug, description, after)).data;
    const next = `Call next_prepare with slug "${slug}".`;
    return { status: "OK", message: `${slug} is on the roadmap.`, next, data: { item } };
  },
});

export const setDependenciesTool = tool({
  name: "set_dependencies",
  description: "Replace what a roadmap item comes after, and commit that. An empty list clears it.",
  input: z.object({ slug, after }),
  async run({ slug, after }, { roadmap }) {
    const { data: item } = await orderAfter(roadmap, slug, after);
    const message = `${slug} comes after ${item.after.join(", ") || "nothing"}.`;
    return { status: "OK", message, data: { item } };
  },
});
