import type { Observer } from "../../api/carry-on.ts";
import { prepare } from "../../api/prepare.ts";
import type { ItemState, Roadmap } from "../../api/roadmap.ts";
import { add, findItem, listItems, nextItem, openProjectRoadmap, orderAfter } from "../../api/roadmap.ts";
import { usageError } from "../../errors.ts";
import { oneLine } from "../../text/inert.ts";
import { some } from "../../text/phrases.ts";
import { repeated } from "../arguments.ts";
import { interruptible } from "../interrupt.ts";
import { paint, type Style, table } from "../paint.ts";
import { examples, type Program, type Reply, replying } from "../reply.ts";
import { describePreparation } from "../run-summary.ts";
import { PLAIN, showProgress } from "../show-progress.ts";

const STYLES: Record<ItemState, Style> = { pending: "dim", ready: "bold", in_progress: "cyan", done: "green" };

export function defineRoadmap(program: Program): void {
  const roadmap = program
    .command("roadmap")
    .description("keep an ordered list of tasks, in todos/roadmap.md")
    .addHelpText("after", examples('pawl roadmap add api "A REST API for reports"', "pawl run --all"));
  roadmap
    .command("list")
    .description("list the items, and what each waits for")
    .addHelpText("after", examples("pawl roadmap list", "pawl roadmap list --json"))
    .action(replying(list));
  roadmap
    .command("add")
    .description("add a pending item at the end")
    .argument("<slug>")
    .argument("[description...]")
    .option("--after <slug>", "an item that must be done first (repeatable)", repeated)
    .addHelpText("after", examples('pawl roadmap add web-ui "A page for each report" --after api'))
    .action(replying((slug, words, { after = [] }) => addItem(slug, words, slugsIn(after))));
  roadmap
    .command("deps")
    .description("replace what an item comes after; with none named, clear it")
    .argument("<slug>")
    .argument("[after...]")
    .addHelpText("after", examples("pawl roadmap deps web-ui api auth", "pawl roadmap deps web-ui"))
    .action(
      replying(async (slug, after) => {
        const result = await orderAfter(await roadmapHere(), slug, slugsIn(after));
        return { ...result, text: () => `${slug} comes after ${result.data.after.join(", ") || "nothing"}.` };
      }),
    );
  roadmap
    .command("prepare")
    .description("have an item's missing documents written, and mark it ready")
    .argument("[slug]", "by default, the first pending item")
    .option("--agent <name>", "use this agent for every role")
    .option("-y, --yes", "skip clarifying questions")
    .option(...PLAIN)
    .addHelpText("after", examples("pawl roadmap prepare", "pawl roadmap prepare web-ui --yes"))
    .action(
      replying(async (slug, _, command) => {
        const flags = command.optsWithGlobals();
        const opened = await roadmapHere();
        const work = (observer: Observer) => prepare(opened, slug, { ...flags, ...observer });
        // Without a repository no agent can run, so there is no progress to show.
        const result = await (opened.workspace
          ? showProgress(opened.workspace, flags, work)
          : interruptible((signal) => work({ signal })));
        return { ...result, text: () => describePreparation(result) };
      }),
    );
  roadmap
    .command("next")
    .description("name the first ready item whose dependencies are met")
    .option("--claim", "also mark it as in progress, so that the next call names another")
    .addHelpText("after", examples("pawl roadmap next", "pawl roadmap next --claim --json"))
    .action(
      replying(async (flags) => {
        const result = await nextItem(await roadmapHere(), flags);
        const { slug, description, plan } = result.data;
        const headline = `${paint("bold", slug)} is ${flags.claim ? "now in progress" : "next"}. ${oneLine(description, 300)}`;
        return {
          ...result,
          text: () => `${headline.trim()}\nTo build it: ${paint("cyan", `pawl run ${plan} --merge`)}`,
        };
      }),
    );
}

async function list(): Promise<Reply> {
  const result = await listItems(await roadmapHere());
  const rows = result.data.items.map(({ slug, state, waits_for, description }) => [
    slug,
    paint(STYLES[state], state.replace("_", " ")),
    [waits_for.length > 0 && paint("yellow", `waits for ${oneLine(some(waits_for))}`), oneLine(description, 70)]
      .filter(Boolean)
      .join("  "),
  ]);
  return { ...result, text: () => table(rows) || "The roadmap has no items. Add one with `pawl roadmap add <slug>`." };
}

async function addItem(slug: string, words: string[], after: string[]): Promise<Reply> {
  const roadmap = await roadmapHere();
  const last = words.at(-1);
  if (after.length > 0 && last && (await findItem(roadmap, last))) {
    const fix = `If ${slug} comes after it, write --after ${[...after, last].join(",")}. If not, quote the description.`;
    throw usageError(`${last} is an item, and would be read as a word of the description. ${fix}`);
  }
  const result = await add(roadmap, slug, words.join(" "), after);
  const added = `Added ${slug}${result.data.after.length > 0 ? `, after ${result.data.after.join(", ")}` : ""}.`;
  return { ...result, text: () => `${added} To prepare it: ${paint("cyan", `pawl roadmap prepare ${slug}`)}` };
}

/** People write `a, b` as readily as `a b`. */
function slugsIn(words: string[]): string[] {
  return words.flatMap((word) => word.split(",").map((slug) => slug.trim())).filter(Boolean);
}

/** The roadmap of the project that the command was typed in, which may have no repository. */
async function roadmapHere(): Promise<Roadmap> {
  const roadmap = await openProjectRoadmap(process.cwd(), process.env);
  process.once("exit", () => roadmap.workspace?.close());
  return roadmap;
}
