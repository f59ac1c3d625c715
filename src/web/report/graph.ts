import type { ReportData, StepReport } from "../../api/report-data.ts";
import { oneLine } from "../../text/inert.ts";
import { html, type Markup } from "./html.ts";
import { idOf } from "./links.ts";
import { lookOf } from "./steps.ts";

/** A few steps are cards with titles. Many are tiles with numbers. `tallest` counts the steps in one column. */
const CARDS = { width: 184, height: 54, gapX: 36, gapY: 12, tallest: 8 };
const TILES = { width: 32, height: 20, gapX: 14, gapY: 5, tallest: 20 };
const MOST_CARDS = 30;
const PAGE_WIDTH = 1100;
const BAND_GAP = 28;

type Shape = typeof CARDS;

interface Place {
  x: number;
  y: number;
  /** The top of its band. Columns wrap into bands, as words do into lines. */
  bandY: number;
}

/** Each step is to the right of, or in a band below, those that it waits for. */
export function graphSection({ steps, order }: ReportData): Markup {
  const byAnchor = new Map(steps.map((step) => [step.anchor, step]));
  const ordered = order.flatMap((anchor) => byAnchor.get(anchor) ?? []);
  const shape = steps.length <= MOST_CARDS ? CARDS : TILES;
  const { places, width, height } = layOut(columnsOf(steps, ordered, shape), shape);
  const obstacles = shape === CARDS ? [...places.values()] : [];
  const edges = edgesOf(ordered, shape === CARDS).flatMap(([from, to]) => {
    const [start, end] = [places.get(from), places.get(to)];
    return start && end ? pathOf(start, end, shape, obstacles) : [];
  });
  const nodes = steps.map((step, index) => {
    const { x = 0, y = 0 } = places.get(step.anchor) ?? {};
    const { tone, symbol, label } = lookOf(step);
    const text = html`<foreignObject width="${shape.width}" height="${shape.height}"><div>
      <small><span>${oneLine(step.anchor, 16)}</span><b>${symbol} ${label}</b></small><p>${step.title.replaceAll("`", "")}</p></div></foreignObject>`;
    const number = html`<text x="${shape.width / 2}" y="14">${step.anchor.match(/^step-(\w{1,4})$/)?.[1] ?? index + 1}</text>`;
    return html`<a href="#${idOf(step.anchor)}" class="node ${tone}" transform="translate(${x} ${y})">
      <title>${step.anchor}: ${step.title} (${label})</title>
      <rect width="${shape.width}" height="${shape.height}" rx="${shape === CARDS ? 8 : 4}"/>${shape === CARDS ? text : number}</a>`;
  });
  const key = [...new Map(steps.map(lookOf).map(({ tone, label }) => [label, tone]))];
  return html`<section id="graph"><div class="heading"><h2>Step graph</h2>
    <p class="key">${key.map(([label, tone]) => html`<span class="${tone}">${label}</span>`)}</p></div>
    <div class="card scrolls"><svg class="graph" viewBox="0 0 ${width} ${height}" style="max-width:${width}px;min-width:${width * 0.7}px">
    <path class="edges" d="${edges.join("")}"/>${nodes}</svg></div></section>`;
}

/** Steps by the length of the longest chain before them. A layer that is too tall takes several columns. */
function columnsOf(steps: StepReport[], ordered: StepReport[], { tallest }: Shape): string[][] {
  const depths = new Map<string, number>();
  for (const { anchor, dependsOn } of ordered)
    depths.set(
      anchor,
      dependsOn.reduce((deepest, needed) => Math.max(deepest, (depths.get(needed) ?? -1) + 1), 0),
    );
  const layers: string[][] = [];
  for (const { anchor } of steps) {
    const depth = depths.get(anchor) ?? 0;
    if (!layers[depth]?.push(anchor)) layers[depth] = [anchor];
  }
  return layers.flatMap((layer) => chunks(layer, Math.ceil(layer.length / Math.ceil(layer.length / tallest))));
}

function layOut(columns: string[][], { width, height, gapX, gapY }: Shape) {
  const places = new Map<string, Place>();
  const bands = chunks(columns, Math.floor(PAGE_WIDTH / (width + gapX)));
  let bandY = 2;
  for (const band of bands) {
    const tallest = Math.max(...band.map((column) => column.length));
    for (const [across, column] of band.entries()) {
      for (const [down, anchor] of column.entries()) {
        const y = bandY + (down + (tallest - column.length) / 2) * (height + gapY);
        places.set(anchor, { x: gapX / 2 + across * (width + gapX), y, bandY });
      }
    }
    bandY += tallest * (height + gapY) - gapY + BAND_GAP;
  }
  return { places, width: (bands[0]?.length ?? 0) * (width + gapX), height: bandY - BAND_GAP + gapY };
}

/** Among cards, an edge that a longer path implies is left out. */
function edgesOf(ordered: StepReport[], isReduced: boolean): [from: string, to: string][] {
  const ancestors = new Map<string, Set<string>>();
  return ordered.flatMap(({ anchor, dependsOn }) => {
    const implied = new Set(dependsOn.flatMap((needed) => [...(ancestors.get(needed) ?? [])]));
    if (isReduced) ancestors.set(anchor, new Set([...implied, ...dependsOn]));
    return dependsOn.filter((needed) => !implied.has(needed)).map((needed): [string, string] => [needed, anchor]);
  });
}

/** An edge that is longer than one gap goes round the `obstacles`, so that it does not seem to end at one. */
function pathOf(from: Place, to: Place, { width, height, gapX, gapY }: Shape, obstacles: Place[]): string {
  const [x1, y1, x2, y2] = [from.x + width, from.y + height / 2, to.x, to.y + height / 2];
  const half = gapX / 2;
  const bend = (x: number, y: number, endY: number) => `C${x + half} ${y} ${x + half} ${endY} ${x + gapX} ${endY}`;
  if (from.bandY !== to.bandY)
    return `M${x1} ${y1}h${half - 1}V${to.bandY - BAND_GAP / 2}H${x2 - half + 1}V${y2}H${x2}`;
  if (x2 - x1 <= gapX) return `M${x1} ${y1}${bend(x1, y1, y2)}`;
  const between = obstacles.filter(({ x, bandY }) => bandY === from.bandY && x > from.x && x < to.x);
  const lanes = [
    y1,
    y2,
    ...between.map(({ y }) => y + height + gapY / 2).sort((a, b) => Math.abs(a - y1) - Math.abs(b - y1)),
  ];
  const lane = lanes.find((at) => between.every(({ y }) => at < y || at > y + height)) ?? y1;
  return `M${x1} ${y1}${bend(x1, y1, lane)}H${x2 - gapX}${bend(x2 - gapX, lane, y2)}`;
}

function chunks<T>(items: T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, index) =>
    items.slice(index * size, (index + 1) * size),
  );
}
