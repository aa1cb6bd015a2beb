// The report, and its figures as text.

// Control characters, and those that reverse the direction of text, could disguise a name.
const DISGUISES = /(?!\t)[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

function unmask(value) {
  for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
    const item = value[key];
    if (typeof item === "string") value[key] = item.replace(DISGUISES, "\ufffd");
    else if (item && typeof item === "object") unmask(item);
  }
  return value;
}

export const report = unmask(JSON.parse(document.getElementById("data").textContent));
export const words = report.words;

/** A sentence as a list of its parts, so that elements can stand for its %s or %2$s. */
export function phrase(format, ...values) {
  let next = 0;
  return format.split(/(%(?:\d\$)?s)/).map((part, place) =>
    place % 2 ? values[part === "%s" ? next++ : part[1] - 1] : part
  );
}

export function say(format, ...values) {
  return phrase(format, ...values).join("");
}

/** As in the text report. */
export function duration(ns) {
  if (ns >= 6000e9) return `${(ns / 3600e9).toFixed(2)} h`;
  if (ns >= 999.5e9) return `${(ns / 60e9).toFixed(1)} min`;
  const units = ["ns", "µs", "ms", "s"];
  let unit = 0;
  for (; ns >= 999.5; unit++) ns /= 1000;
  return `${ns.toFixed(unit === 0 || ns >= 99.95 ? 0 : 1)} ${units[unit]}`;
}

export function percent(share) {
  const value = 100 * share;
  if (value > 0 && value < 0.05) return "<0.1%";
  return `${value.toFixed((value > 0 && value < 10) || (value > 99 && value < 99.95) ? 1 : 0)}%`;
}

export function clamp(value, least, most) {
  return Math.min(Math.max(value, least), most);
}

/** Cuts a flat list into lists of `size`. */
export function chunks(list, size) {
  return Array.from(
    { length: list.length / size },
    (_, place) => list.slice(place * size, (place + 1) * size),
  );
}

/** Pairs of a cause's number and its time, largest first. */
export function causesOf(pairs, view) {
  return chunks(pairs, 2)
    .map(([cause, ns]) => ({ kind: report.causes[cause], label: view.causeLabels[cause], ns }))
    .sort((a, b) => b.ns - a.ns);
}
