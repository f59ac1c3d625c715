import * as z from "zod";
import { findEntry, itemData, requireRoadmap } from "../../roadmap/board.ts";
import { addItem, setDependencies } from "../../tasks/roadmap/edit.ts";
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
    const board = await roadmap.read();
    requireRoadmap(board);
    roadmap.warnings.push(...board.issues);
    const { page, ...paging } = pageOf(board.entries, input.cursor);
    const lines = page.map(
      ({ slug, state, unmet }) => `${slug}: ${state}${unmet.length ? `, waits for ${some(unmet)}` : ""}`,
    );
    const items = page.map((entry) => ({ ...itemData(entry), description: oneLine(entry.description, 200) }));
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
    const listed = findEntry(await roadmap.read(), slug);
    const isRepeat = listed?.description === oneLine(description) && after.every((each) => listed.after.includes(each));
    const entry = isRepeat ? listed : await addItem(roadmap, slug, description, after);
    const next = `Call next_prepare with slug "${slug}".`;
    return { status: "OK", message: `${slug} is on the roadmap.`, next, data: { item: itemData(entry) } };
  },
});

export const setDependenciesTool = tool({
  name: "set_dependencies",
  description: "Replace what a roadmap item comes after, and commit that. An empty list clears it.",
  input: z.object({ slug, after }),
  async run({ slug, after }, { roadmap }) {
    const entry = await setDependencies(roadmap, slug, after);
    const message = `${slug} comes after ${entry.after.join(", ") || "nothing"}.`;
    return { status: "OK", message, data: { item: itemData(entry) } };
  },
});
