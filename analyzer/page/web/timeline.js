// The timeline: choosing a step, moving about in it, and selecting what is there.
import { describeItem, itemSummary } from "./chain.js";
import { nearestItem, unpackExcerpt } from "./excerpt.js";
import { clamp, duration, say, words } from "./data.js";
import {
  button,
  choices,
  element,
  fill,
  keepDrawn,
  note,
  onKeys,
  readout,
  section,
} from "./elements.js";
import { legend, swatch } from "./paint.js";
import { AXIS_HEIGHT, drawTracks, ROW_HEIGHT, tracksHeight } from "./tracks.js";

const NARROWEST_NS = 1000;
const GAPS_LISTED = 5;
const CLICK_REACH = 4; // pixels

class Timeline {
  constructor(view) {
    this.view = view;
    this.canvas = element("canvas", {
      tabindex: 0,
      role: "application",
      "aria-label": words.timeline,
      "aria-describedby": "timeline-help",
    });
    this.names = element("div.names", { style: { paddingTop: `${AXIS_HEIGHT}px` } });
    this.key = element("div");
    this.longest = element("div.longest");
    this.details = readout();
    this.remarks = element("div");
    this.listenToKeys();
    this.listenToPointer();
    this.open(0);
    keepDrawn(this.canvas, () => this.draw());
  }

  get selected() {
    return this.excerpt.rows[this.row].items[this.place];
  }

  open(number) {
    const excerpt = this.excerpt = unpackExcerpt(this.view.timeline.clips[number], this.view);
    [this.from, this.to] = [0, excerpt.ns];
    this.canvas.style.height = `${tracksHeight(excerpt)}px`;
    const nameOf = ({ name, thread, onGpu }) =>
      element(
        onGpu ? "div.gpu" : "div",
        { title: thread || name, style: { lineHeight: `${ROW_HEIGHT}px` } },
        name,
        thread && element("span.muted", ` ${thread}`),
      );
    fill(this.names, excerpt.rows.map(nameOf));
    this.describeExcerpt();
    const gaps = excerpt.rows[0].items;
    const longest = [...gaps].sort((a, b) => b.ns / b.count - a.ns / a.count).slice(0, GAPS_LISTED);
    const offer = (gap) =>
      button([swatch(gap.kind), element("b", duration(gap.ns)), gap.name], () => {
        this.select(0, gaps.indexOf(gap));
        this.zoomToSelected();
      });
    fill(this.longest, gaps.length > 0 && element("h3", words.longestGaps), longest.map(offer));
    this.select(0, gaps.indexOf(longest[0]));
  }

  describeExcerpt() {
    const { excerpt, view: { timeline } } = this;
    const kinds = new Map();
    for (const item of excerpt.rows.flatMap((row) => row.items)) {
      kinds.set(item.kind, item.doing ? words[item.kind] : item.name);
    }
    fill(this.key, legend([...kinds].map(([kind, label]) => ({ kind, label }))));
    const remarks = [
      say(words.clipStart, duration(Math.max(excerpt.at, 0))),
      timeline.estimated && words.estimatedWork,
      excerpt.resolution > 0 && say(words.merged, duration(excerpt.resolution)),
      excerpt.threadsLeftOut > 0 && say(words.threadsLeftOut, excerpt.threadsLeftOut),
      !timeline.sawAll && words.sampledSteps,
    ];
    fill(this.remarks, note(remarks.filter(Boolean).join(words.betweenSentences)));
  }

  draw() {
    drawTracks(this.canvas, this);
  }

  show(from, span) {
    span = clamp(span, Math.min(NARROWEST_NS, this.excerpt.ns), this.excerpt.ns);
    this.from = clamp(from, 0, this.excerpt.ns - span);
    this.to = this.from + span;
    Object.assign(this.canvas.dataset, { from: this.from, to: this.to });
    this.draw();
  }

  /** The time `around` stays where it is. */
  zoom(factor, around = this.focusTime()) {
    const old = this.to - this.from;
    const span = clamp(old / factor, NARROWEST_NS, this.excerpt.ns);
    this.show(around - (around - this.from) * span / old, span);
  }

  /** The middle of what shows of the selection, or else of the view. */
  focusTime() {
    const { selected, from, to } = this;
    const shows = selected && selected.end >= from && selected.start <= to;
    return shows
      ? (Math.max(selected.start, from) + Math.min(selected.end, to)) / 2
      : (from + to) / 2;
  }

  zoomToSelected() {
    if (!this.selected) return;
    const { start, end } = this.selected;
    const span = Math.max(2 * (end - start), NARROWEST_NS);
    this.show((start + end - span) / 2, span);
  }

  select(row, place) {
    Object.assign(this, { row, place });
    const { selected, excerpt, from, to } = this;
    fill(this.details, selected && describeItem(selected, excerpt.rows[row], excerpt, this.view));
    const isOutside = selected && (selected.end < from || selected.start > to);
    this.show(isOutside ? (selected.start + selected.end - to + from) / 2 : from, to - from);
  }

  moveAlong(step) {
    this.select(
      this.row,
      clamp(this.place + step, 0, this.excerpt.rows[this.row].items.length - 1),
    );
  }

  moveAcross(step) {
    const { rows } = this.excerpt;
    let row = this.row + step;
    while (rows[row]?.items.length === 0) row += step;
    if (rows[row]) this.select(row, nearestItem(rows[row].items, this.focusTime()));
  }

  listenToKeys() {
    const sideways = (step) => (event) => {
      const span = this.to - this.from;
      if (event.shiftKey) this.show(this.from + step * span / 4, span);
      else this.moveAlong(step);
    };
    const actions = {
      ArrowLeft: sideways(-1),
      ArrowRight: sideways(1),
      ArrowUp: () => this.moveAcross(-1),
      ArrowDown: () => this.moveAcross(1),
      Home: () => this.moveAlong(-Infinity),
      End: () => this.moveAlong(Infinity),
      Enter: () => this.zoomToSelected(),
      "+": () => this.zoom(2),
      "=": () => this.zoom(2),
      "-": () => this.zoom(1 / 2),
      "0": () => this.show(0, Infinity),
      Escape: () => this.show(0, Infinity),
    };
    this.canvas.addEventListener("keydown", onKeys(actions));
  }

  pixelTime() {
    return (this.to - this.from) / this.canvas.clientWidth;
  }

  itemAt(event) {
    const row = Math.floor((event.offsetY - AXIS_HEIGHT) / ROW_HEIGHT);
    const items = this.excerpt.rows[row]?.items ?? [];
    const time = this.from + event.offsetX * this.pixelTime();
    const place = nearestItem(items, time, CLICK_REACH * this.pixelTime());
    return { row, place, item: items[place] };
  }

  listenToPointer() {
    const { canvas } = this;
    let drag = null;
    canvas.addEventListener("pointerdown", (event) => {
      drag = event.button === 0 ? { x: event.clientX, from: this.from, moved: false } : null;
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      const { item } = drag ? {} : this.itemAt(event);
      canvas.title = item ? itemSummary(item) : "";
      canvas.style.cursor = item ? "pointer" : "";
      if (!drag) return;
      const distance = event.clientX - drag.x;
      drag.moved ||= Math.abs(distance) > CLICK_REACH;
      if (drag.moved) this.show(drag.from - distance * this.pixelTime(), this.to - this.from);
    });
    canvas.addEventListener("pointerup", (event) => {
      const { row, place, item } = this.itemAt(event);
      if (drag && !drag.moved && item) this.select(row, place);
      drag = null;
    });
    canvas.addEventListener("pointercancel", () => drag = null);
    canvas.addEventListener("dblclick", () => this.zoomToSelected());
    canvas.addEventListener("wheel", (event) => this.turnWheel(event), { passive: false });
  }

  /** A plain turn scrolls the page. A pinch on a touchpad comes as a turn with Ctrl. */
  turnWheel(event) {
    if (event.ctrlKey || event.metaKey) {
      const factor = Math.exp(-clamp(event.deltaY, -50, 50) / 100);
      this.zoom(factor, this.from + event.offsetX * this.pixelTime());
    } else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      this.show(this.from + event.deltaX * this.pixelTime(), this.to - this.from);
    } else {
      return;
    }
    event.preventDefault();
  }
}

export function timelineSection(view) {
  if (!view.timeline?.clips.length) {
    const why = !view.hasEvents ? words.noEvents : view.hasRoom ? words.noClips : words.noRoom;
    return section("timeline", words.timeline, note(why));
  }
  const timeline = new Timeline(view);
  const labels = view.timeline.clips.map((excerpt) =>
    `${words[excerpt.kind]} · ${duration(excerpt.ns)}`
  );
  const zoomButtons = element(
    "div.choices",
    button("+", () => timeline.zoom(2), { "aria-label": words.zoomIn }),
    button("−", () => timeline.zoom(1 / 2), { "aria-label": words.zoomOut }),
    button(words.showAll, () => timeline.show(0, Infinity)),
  );
  return section(
    "timeline",
    words.timeline,
    element("p.note", { id: "timeline-help" }, words.timelineHelp),
    element("div.toolbar", choices(labels, (number) => timeline.open(number)), zoomButtons),
    element("div.tracks", timeline.names, timeline.canvas),
    timeline.key,
    element("div.selection", timeline.details, timeline.longest),
    timeline.remarks,
  );
}
