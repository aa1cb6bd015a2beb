// The heat map of ranks: a table of figures, and for a large job a tile for each rank too.
import { clamp, percent, report, say, words } from "./data.js";
import {
  bullets,
  button,
  choices,
  element,
  fill,
  note,
  onKeys,
  readout,
  section,
} from "./elements.js";

const TABLE_ROWS_MAX = 16;
const NOTABLE_ROWS = 8;
const COLUMN_SHARE = 0.01;
// The places of the shares that follow the causes'.
const [COMPUTES, IDLE, WAITS, HOLDS_UP] = [0, 1, 2, 3].map((place) => report.causes.length + place);

function chooseColumns({ tiles, compared, causeLabels }) {
  const column = (place, label) => {
    const shares = tiles.map((tile) => tile.shares[place]);
    return { place, label, most: Math.max(...shares) };
  };
  const causes = causeLabels.map((label, place) => column(place, label))
    .filter(({ most }) => most >= COLUMN_SHARE).sort((a, b) => b.most - a.most);
  return [
    ...compared ? [column(HOLDS_UP, words.holdsUp), column(WAITS, words.waits)] : [],
    column(COMPUTES, words.computes),
    column(IDLE, words.idle),
    ...causes,
  ];
}

function heat(place, level) {
  const hue = place === COMPUTES ? "kernel" : "heat";
  return `color-mix(in srgb, var(--${hue}) ${100 * clamp(level, 0, 1)}%, var(--cold))`;
}

function heatRow(tile, columns, openView) {
  const name = tile.view === undefined ? tile.label : button(tile.label, () => openView(tile.view));
  return element(
    "tr",
    element(
      "th",
      { scope: "row" },
      name,
      tile.isLate && element("span.badge.starved", words.late),
      tile.lacksSteps && element("span.badge", words.noSteps),
    ),
    columns.map(({ place }) =>
      element(
        "td.number",
        { style: { background: heat(place, Math.sqrt(tile.shares[place])) } },
        percent(tile.shares[place]),
      )
    ),
  );
}

function heatTable(rows, columns) {
  const head = element(
    "tr",
    element("td"),
    columns.map(({ label }) => element("th.number", label)),
  );
  const table = element("table.heat", element("thead", head), element("tbody", rows));
  return element("div.scrolls", { tabindex: 0, role: "group", "aria-label": words.ranks }, table);
}

function notableTiles(tiles) {
  const weight = (tile) => Number(Boolean(tile.isLate)) + tile.shares[HOLDS_UP] + tile.shares[IDLE];
  const notable = [...tiles].sort((a, b) => weight(b) - weight(a)).slice(0, NOTABLE_ROWS);
  return [...new Set([...notable, ...tiles.filter((tile) => tile.view !== undefined)])];
}

function tileMap(tiles, columns) {
  const details = readout();
  const scale = element("p.scale");
  let chosen = 0;
  const choose = (place) => {
    cells[chosen].classList.remove("chosen");
    chosen = clamp(place, 0, cells.length - 1);
    cells[chosen].classList.add("chosen");
    const { label, shares } = tiles[chosen];
    const figures = columns.map((column) => `${column.label} ${percent(shares[column.place])}`);
    fill(details, element("p", element("b", label), element("span.aside", figures.join(" · "))));
  };
  const cells = tiles.map((tile, place) =>
    element("div", { onpointermove: () => choose(place) }, tile.isLate && "!")
  );
  const shade = (number) => {
    const { place, most } = columns[number];
    const top = Math.max(most, COLUMN_SHARE);
    tiles.forEach((tile, at) => cells[at].style.background = heat(place, tile.shares[place] / top));
    fill(
      scale,
      percent(0),
      element("span.ramp", {
        style: { background: `linear-gradient(90deg, ${heat(place, 0)}, ${heat(place, 1)})` },
      }),
      percent(top),
      element("span.aside", `! ${words.late}`),
    );
  };
  const across = () => getComputedStyle(map).gridTemplateColumns.split(" ").length;
  const onkeydown = onKeys({
    ArrowLeft: () => choose(chosen - 1),
    ArrowRight: () => choose(chosen + 1),
    ArrowUp: () => choose(chosen - across()),
    ArrowDown: () => choose(chosen + across()),
  });
  const map = element(
    "div.tiles",
    { tabindex: 0, role: "application", "aria-label": words.ranks, onkeydown },
    cells,
  );
  const first = columns.findIndex(({ place, most }) => place === IDLE || most >= COLUMN_SHARE);
  shade(first);
  choose(tiles.indexOf(notableTiles(tiles)[0]));
  const shadings = choices(columns.map(({ label }) => label), shade, first);
  return [element("div.picker", words.shading, shadings), map, scale, details];
}

export function ranksSection(openView) {
  const { ranks } = report;
  if (!ranks) return null;
  const columns = chooseColumns(ranks);
  const isLarge = ranks.tiles.length > TABLE_ROWS_MAX;
  const listed = isLarge ? notableTiles(ranks.tiles) : ranks.tiles;
  return section(
    "ranks",
    words.ranks,
    note(words.ranksHelp, ranks.group > 1 && ` ${say(words.grouped, ranks.group)}`),
    isLarge && [tileMap(ranks.tiles, columns), element("h3", words.notable)],
    heatTable(listed.map((tile) => heatRow(tile, columns, openView)), columns),
    bullets(ranks.lines),
  );
}
