// Idle time by stack, from the outermost caller down to the cause.
import { duration, percent, report, say, words } from "./data.js";
import { element, fill, note, onKeys, readout, section } from "./elements.js";
import { background, swatch } from "./paint.js";

const LEVEL_HEIGHT = 21;
const DRAWN_SHARE = 0.002;

function growTree(view) {
  const nodes = [];
  for (const [parentPlace, ns, cause, name, site, isUsers] of view.flame.nodes) {
    const parent = nodes[parentPlace];
    const causeLabel = view.causeLabels[cause];
    const isCause = Boolean(parent) && site === undefined;
    const frameLabel = [name, site].filter(Boolean).join(" ");
    const label = !parent ? words.allIdle : isCause ? causeLabel : frameLabel;
    const depth = parent ? parent.depth + 1 : 0;
    const kind = report.causes[cause];
    nodes.push({ parent, depth, ns, kind, causeLabel, isCause, label, isUsers, children: [] });
    parent?.children.push(nodes.at(-1));
  }
  nodes.forEach((node) => node.children.sort((a, b) => b.ns - a.ns));
  return nodes[0];
}

/** Where each node goes when `widest` has the whole width, as shares of that. */
function layOut(widest) {
  const boxes = [];
  for (let node = widest.parent; node; node = node.parent) boxes.push({ node, left: 0, width: 1 });
  const place = (node, left) => {
    const width = node.ns / widest.ns;
    if (width < DRAWN_SHARE) return;
    boxes.push({ node, left, width });
    for (const child of node.children) {
      place(child, left);
      left += child.ns / widest.ns;
    }
  };
  place(widest, 0);
  return boxes;
}

class Flame {
  constructor(root) {
    this.root = root;
    this.details = readout();
    const onkeydown = onKeys({
      ArrowUp: () => this.choose(this.chosen.parent),
      ArrowDown: () => this.choose(this.chosen.children.find((child) => this.frames.has(child))),
      ArrowLeft: () => this.moveAlong(-1),
      ArrowRight: () => this.moveAlong(1),
      Enter: () => this.widen(this.chosen),
      Escape: () => this.widen(root),
    });
    this.graph = element("div.flame", {
      tabindex: 0,
      role: "application",
      "aria-label": words.flame,
      onkeydown,
    });
    this.widen(root);
  }

  frameOf({ node, left, width }) {
    const style = {
      left: `${100 * left}%`,
      width: `${100 * width}%`,
      top: `${node.depth * LEVEL_HEIGHT}px`,
      background: node.isCause ? background(node.kind) : "",
    };
    return element(
      node.isCause ? "div.leaf" : node.isUsers ? "div.own" : "div",
      {
        style,
        title: node.label,
        onclick: () => this.widen(node),
        onpointermove: () => this.choose(node),
      },
      width > 10 * DRAWN_SHARE && element("span", node.label),
    );
  }

  widen(node) {
    const boxes = layOut(node);
    this.frames = new Map(boxes.map((box) => [box.node, this.frameOf(box)]));
    const depth = Math.max(...boxes.map((box) => box.node.depth));
    this.graph.style.height = `${(depth + 1) * LEVEL_HEIGHT}px`;
    fill(this.graph, [...this.frames.values()]);
    this.chosen = null;
    this.choose(node);
  }

  choose(node) {
    if (!this.frames.has(node) || node === this.chosen) return;
    this.frames.get(this.chosen)?.classList.remove("chosen");
    this.frames.get(node).classList.add("chosen");
    this.chosen = node;
    const share = say(words.shareOfIdle, percent(node.ns / this.root.ns), duration(node.ns));
    const cause = element("span.aside", swatch(node.kind), say(words.chiefly, node.causeLabel));
    fill(
      this.details,
      element("p", element("b", node.label), element("span.aside", share), !node.isCause && cause),
    );
  }

  moveAlong(step) {
    const level = [...this.frames.keys()].filter((node) => node.depth === this.chosen.depth);
    this.choose(level[level.indexOf(this.chosen) + step]);
  }
}

export function flameSection(view) {
  if (!view.flame?.nodes.length) return null;
  const { graph, details } = new Flame(growTree(view));
  const caveat = view.flame.isRecent && note(words.flameRecent);
  return section("flame", words.flame, note(words.flameHelp), caveat, graph, details);
}
