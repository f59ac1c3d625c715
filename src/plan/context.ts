import type { Plan, Section, Step } from "./plan.ts";

const OVERVIEW =
  /overview|context|goal|purpose|constraints|conventions|architecture|strategy|prerequisites|plan of work/i;
const ACCEPTANCE = /acceptance|success criteria|exit criteria|definition of done|deliverables/i;
/** How a step cites a part of the plan: `#anchor`, `[D01]`, `Spec S01` or `Milestone 2`. */
const CITATION = /#[\w-]+|\b[A-Z]{1,2}\d{2,3}\b|\bMilestone \d+/g;
const DEFINITION =
  /(?<=\{)#[\w-]+(?=\})|(?<=^(?:#{1,6} |\*\*)(?:\[|[A-Z][a-z]{1,9} ))[A-Z]{1,2}\d{2,3}\b|(?<=^#{1,6} )Milestone \d+/gm;
/** In these a step is one line, and the rest of the plan says how to build it. */
const ONE_LINE_FORMATS = ["cursor", "execplan"];
/** A section is cut to fit only if at least this much of it would be left. */
const MIN_EXCERPT_CHARS = 1500;
const MAX_SUBSECTIONS = 40;

/** Positions in `plan.sections`. It is made once for a plan, so that a step's context costs the same in a large one. */
interface Index {
  cited: Map<string, number[]>;
  overview: number[];
  chars: number;
}

const indexes = new WeakMap<Section[], Index>();

function indexOf({ sections }: Plan): Index {
  const known = indexes.get(sections);
  if (known) return known;
  const index: Index = { cited: new Map(), overview: [], chars: 0 };
  for (const [position, { title, text, about }] of sections.entries()) {
    index.chars += text.length;
    const isOverview = position === 0 || (about.length === 0 && OVERVIEW.test(title));
    if (isOverview && index.overview.length < MAX_SUBSECTIONS) index.overview.push(position);
    for (const key of [...(text.match(DEFINITION) ?? []), ...about.map((anchor) => `step ${anchor}`)]) {
      if (!index.cited.get(key)?.push(position)) index.cited.set(key, [position]);
    }
  }
  indexes.set(sections, index);
  return index;
}

/** The sections that bear on a step, the most wanted first: those about it, those that it cites, the overview. */
function wantedBy(plan: Plan, step: Step): number[] {
  const { cited, overview } = indexOf(plan);
  const keys = new Set([`step ${step.anchor}`, ...(step.body.match(CITATION) ?? [])]);
  const direct = [...keys].flatMap((key) => cited.get(key) ?? []);
  return [...direct, ...overview, ...direct.flatMap((position) => subsections(plan, position))];
}

function subsections({ sections }: Plan, position: number): number[] {
  const level = sections[position]?.level ?? 0;
  const following = sections.slice(position + 1, position + 1 + MAX_SUBSECTIONS);
  const end = following.findIndex((section) => section.level <= level);
  return following.slice(0, end < 0 ? undefined : end).map((_, offset) => position + 1 + offset);
}

/** What an agent needs of the plan beside its step. A short plan is given whole, and a long step gets less. */
export function contextFor(plan: Plan, step: Step, maxChars: number): string {
  const room = Math.max(maxChars / 4, Math.min(maxChars, 1.5 * maxChars - step.body.length));
  const general = () => plan.sections.flatMap(({ about }, position) => (about.length === 0 ? position : []));
  const wantsAll = indexOf(plan).chars <= room || ONE_LINE_FORMATS.includes(plan.format);
  return within(plan, [...wantedBy(plan, step), ...(wantsAll ? general() : [])], room);
}

/** What the whole change is judged against: the acceptance criteria, then the overview. */
export function goalOf(plan: Plan, maxChars: number): string {
  const criteria = plan.sections.flatMap(({ title }, position) => (ACCEPTANCE.test(title) ? position : []));
  const details = criteria.flatMap((position) => subsections(plan, position));
  return within(plan, [...criteria, ...indexOf(plan).overview, ...details], maxChars);
}

/** The choices that the plan's steps rely on. */
export function decisionsOf(plan: Plan, maxChars: number): string {
  const headings = plan.sections.flatMap(({ title }, position) => (/\bdecisions?\b/i.test(title) ? position : []));
  return within(
    plan,
    headings.flatMap((position) => [position, ...subsections(plan, position)]),
    maxChars,
  );
}

/** Takes sections in order of preference while they fit, cuts one that does not, and gives them in the plan's order. */
function within({ sections }: Plan, wanted: number[], maxChars: number): string {
  const cut = "\n[… the rest is in the plan …]";
  const taken = new Map<number, string>();
  let room = Math.floor(maxChars);
  for (const mayCut of [false, true]) {
    for (const position of wanted) {
      const text = sections[position]?.text ?? "";
      const fits = text.length + 2 <= room;
      if (!text || taken.has(position) || !(fits || (mayCut && room >= MIN_EXCERPT_CHARS))) continue;
      const part = fits ? text : text.slice(0, room - cut.length - 2) + cut;
      taken.set(position, part);
      room -= part.length + 2;
    }
  }
  return [...taken]
    .sort(([a], [b]) => a - b)
    .map(([, text]) => text)
    .join("\n\n");
}
