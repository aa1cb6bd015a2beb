// Draws an excerpt's rows on a canvas, for the times from `scene.from` to `scene.to`.
import { clamp, duration } from "./data.js";
import { canvasSurface, fitted } from "./paint.js";

export const AXIS_HEIGHT = 22;
export const ROW_HEIGHT = 26;
const MARGIN = 3;
const BOX_HEIGHT = ROW_HEIGHT - 2 * MARGIN;
const LEAST_HEIGHT = 2;
const NARROW_WIDTH = 3;
const TICK_SPACING = 90;
const LABELLED_WIDTH = 30;

export function tracksHeight(excerpt) {
  return AXIS_HEIGHT + excerpt.rows.length * ROW_HEIGHT;
}

function tickStep(least) {
  const power = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= least);
}

/** With as many digits as it takes to tell it from the next. */
function tickText(time, step, last) {
  const [size, unit] = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"]].find(([size]) => last >= size) ??
    [1, "ns"];
  return `${(time / size).toFixed(Math.max(0, Math.ceil(Math.log10(size / step) - 1e-9)))} ${unit}`;
}

function drawAxis({ context, width, color, x }, { from, to, excerpt }) {
  const step = tickStep((to - from) * TICK_SPACING / width);
  for (let time = Math.ceil(from / step) * step; time <= to; time += step) {
    const text = tickText(time, step, to);
    context.fillStyle = color("rule");
    context.fillRect(Math.round(x(time)), 4, 1, tracksHeight(excerpt));
    context.fillStyle = color("muted");
    if (x(time) + 4 + context.measureText(text).width <= width) {
      context.fillText(text, x(time) + 4, AXIS_HEIGHT / 2);
    }
  }
}

function drawLabel({ context, color }, item, left, right, middle) {
  const isGap = !item.doing;
  const site = isGap ? duration(item.ns) : item.doing.site;
  const long = site && site !== item.name ? `${item.name} · ${site}` : item.name;
  const room = right - left - 12;
  const text = context.measureText(long).width <= room ? long : fitted(context, item.name, room);
  if (!text) return;
  if (isGap) {
    context.fillStyle = color("plate");
    context.fillRect(left + 3, middle - 8, context.measureText(text).width + 6, 16);
  }
  context.fillStyle = color("text");
  context.fillText(text, left + 6, middle + 0.5);
}

/** Items too narrow to draw share a pixel, which is filled as far as they fill its time. */
function addToPixel(pixels, item, place, share) {
  const pixel = pixels[place] ??= { share: 0, largest: 0 };
  pixel.share += share;
  if (share >= pixel.largest) Object.assign(pixel, { largest: share, kind: item.kind });
}

function drawRow(surface, row, top, { from, to }) {
  const { context, width, paint, x } = surface;
  const drawBox = (kind, left, across, share) => {
    const height = clamp(share * BOX_HEIGHT, LEAST_HEIGHT, BOX_HEIGHT);
    context.fillStyle = paint(kind);
    context.fillRect(left, top + MARGIN + BOX_HEIGHT - height, across, height);
  };
  const pixels = [];
  for (const item of row.items) {
    if (item.end < from || item.start > to) continue;
    const left = Math.max(x(item.start), 0);
    const right = Math.min(x(item.end), width);
    const density = item.count > 1 ? item.ns / Math.max(item.end - item.start, 1) : 1;
    if (right - left < NARROW_WIDTH) {
      for (let place = Math.floor(left); place <= right; place++) {
        addToPixel(
          pixels,
          item,
          place,
          density * (Math.min(right, place + 1) - Math.max(left, place)),
        );
      }
      continue;
    }
    drawBox(item.kind, left, right - left - (right - left > 2 * NARROW_WIDTH ? 0.75 : 0), density);
    if (right - left >= LABELLED_WIDTH) drawLabel(surface, item, left, right, top + ROW_HEIGHT / 2);
  }
  pixels.forEach(({ kind, share }, place) => drawBox(kind, place, 1, share));
}

function outline({ context, color, x, width }, item, row, dashes) {
  const left = Math.max(x(item.start), 1);
  const right = Math.min(x(item.end), width - 1);
  if (right < left - 2) return;
  Object.assign(context, { strokeStyle: color("text"), lineWidth: dashes.length ? 1 : 2 });
  context.setLineDash(dashes);
  const top = AXIS_HEIGHT + row * ROW_HEIGHT + MARGIN - 1;
  context.strokeRect(left, top, Math.max(right - left, 1), BOX_HEIGHT + 2);
}

export function drawTracks(canvas, scene) {
  const { excerpt, from, to, row } = scene;
  const surface = canvasSurface(canvas, tracksHeight(excerpt));
  if (!surface.width) return;
  const { context, color } = surface;
  const x = surface.x = (time) => (time - from) * surface.width / (to - from);
  const selected = excerpt.rows[row].items[scene.place];
  if (selected && !selected.doing) {
    const left = Math.max(x(selected.start), 0);
    context.fillStyle = color("highlight");
    const right = Math.min(x(selected.end), surface.width);
    context.fillRect(left, AXIS_HEIGHT, Math.max(right - left, 0), tracksHeight(excerpt));
  }
  drawAxis(surface, scene);
  excerpt.rows.forEach((each, place) =>
    drawRow(surface, each, AXIS_HEIGHT + place * ROW_HEIGHT, scene)
  );
  if (!selected) return;
  selected.chain?.forEach((link) => outline(surface, selected, link.row, [4, 3]));
  outline(surface, selected, row, []);
}
