// Unpacks one stretch of the timeline into rows of items. The first row holds the gaps.
import { chunks, report, words } from "./data.js";

const GAP_FIELDS = 11;
const SLICE_FIELDS = 5;

function unpackGap(fields, view) {
  const [start, length, count, ns, cause, causes, site, work, isCopy, queued, chain] = fields;
  const { doings } = view.timeline;
  return {
    start,
    end: start + length,
    count,
    kind: report.causes[cause],
    name: view.causeLabels[cause],
    ns,
    causes,
    site,
    work: doings[work],
    isCopy,
    queued,
    chain: chain.map(([row, ns, ...parts]) => ({
      row: row + 1,
      ns,
      parts: chunks(parts, 2).map(([doing, ns]) => ({ doing: doings[doing], ns })),
    })),
  };
}

function unpackSlice([start, length, count, ns, number], view) {
  const doing = view.timeline.doings[number];
  return { start, end: start + length, count, ns, kind: doing.kind, name: doing.name, doing };
}

export function unpackExcerpt(excerpt, view) {
  const gaps = chunks(excerpt.gaps, GAP_FIELDS).map((fields) => unpackGap(fields, view));
  const rows = excerpt.rows.map((row) => ({
    ...row,
    items: chunks(row.slices, SLICE_FIELDS).map((fields) => unpackSlice(fields, view)),
  }));
  return { ...excerpt, rows: [{ name: words.idleRow, onGpu: true, items: gaps }, ...rows] };
}

/** The place of the item nearest to a time and within `reach` of it, or -1. */
export function nearestItem(items, time, reach = Infinity) {
  let best = -1;
  items.forEach((item, place) => {
    const distance = Math.max(item.start - time, time - item.end, 0);
    if (distance <= reach) [best, reach] = [place, distance];
  });
  return best;
}
