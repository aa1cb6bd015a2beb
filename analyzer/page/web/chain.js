// What is said of the selected item: for a gap, its causes and its chain of blame.
import { causesOf, duration, phrase, say, words } from "./data.js";
import { element, note } from "./elements.js";
import { legend, swatch } from "./paint.js";

const SHOWN_CAUSE_SHARE = 0.005;
const SHOWN_REST_SHARE = 0.25;

function doingText({ kind, name, target, inner, site }) {
  const what = [
    kind === "between" ? name : element("code", name),
    [target, inner].map((text) => text && [" ", element("code.aside", text)]),
  ];
  if (!site || site === name) return what;
  return phrase(kind === "between" ? words.upTo : words.at, what, element("code.place", site));
}

function linkText(link, place, excerpt) {
  const { name, thread } = excerpt.rows[link.row];
  const who = [element("b", name), thread && element("span.muted", ` (${thread})`)];
  const part = (ns, text) =>
    element("li", element("span.number", duration(ns)), element("span", text));
  const parts = link.parts.map(({ doing, ns }) => part(ns, doingText(doing)));
  const rest = link.parts.reduce((left, { ns }) => left - ns, link.ns);
  return [
    phrase(place ? words.nextLink : words.firstLink, who, duration(link.ns)),
    element("ul.parts", parts, rest >= SHOWN_REST_SHARE * link.ns && part(rest, words.nothingSeen)),
  ];
}

function chainOf(gap, excerpt) {
  if (gap.count > 1) return note(words.gapsMerged);
  const links = [
    gap.work && phrase(gap.isCopy ? words.copying : words.awaits, doingText(gap.work)),
    ...gap.chain.map((link, place) => linkText(link, place, excerpt)),
    gap.queued > 0 && say(words.queued, duration(gap.queued)),
    !gap.isCopy && !gap.chain.length && !gap.queued && words.noLaunch,
  ];
  return [
    element("h4", words.chain),
    element("ol.chain", links.filter(Boolean).map((link) => element("li", link))),
  ];
}

function gapTitle(gap) {
  return gap.count > 1
    ? say(words.gaps, gap.count, duration(gap.ns))
    : say(words.gap, duration(gap.ns));
}

function describeGap(gap, excerpt, view) {
  const causes = causesOf(gap.causes, view).filter(({ ns }) => ns >= SHOWN_CAUSE_SHARE * gap.ns);
  return [
    element("h3", gapTitle(gap), gap.site && element("code.place.aside", gap.site)),
    legend(causes.map(({ kind, label, ns }) => ({ kind, label: `${label} ${duration(ns)}` }))),
    chainOf(gap, excerpt),
  ];
}

function describeSlice(slice, row) {
  const length = duration(slice.end - slice.start);
  return [
    element("h3", row.name, row.thread && element("span.muted", ` (${row.thread})`)),
    element("p", swatch(slice.kind), doingText(slice.doing)),
    note(
      words[slice.kind],
      " · ",
      slice.count > 1 ? say(words.events, slice.count, length) : length,
    ),
  ];
}

export function describeItem(item, row, excerpt, view) {
  return item.doing ? describeSlice(item, row) : describeGap(item, excerpt, view);
}

/** One line, for a tooltip. */
export function itemSummary(item) {
  const site = item.doing ? item.doing.site : item.site;
  const length = duration(item.ns);
  return [length, item.name, site !== item.name && site].filter(Boolean).join(" · ");
}
