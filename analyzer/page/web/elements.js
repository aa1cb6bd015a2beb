// Builds elements. Texts become text nodes, and nothing is ever parsed as markup.

/** `tag` may have classes, as in "p.note". A first plain object holds attributes and listeners. */
export function element(tag, ...children) {
  const [name, ...classes] = tag.split(".");
  const made = document.createElement(name);
  made.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [key, value] of Object.entries(attributes)) {
    if (key === "style") Object.assign(made.style, value);
    else if (key.startsWith("on")) made.addEventListener(key.slice(2), value);
    else made.setAttribute(key, value);
  }
  return fill(made, children);
}

/** Replaces the children. Lists are flattened, and whatever is false or empty is left out. */
export function fill(parent, ...children) {
  parent.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return parent;
}

export function section(id, title, ...children) {
  return element(
    "section",
    { id, "aria-labelledby": `${id}-title` },
    element("h2", { id: `${id}-title` }, title),
    children,
  );
}

export function bullets(sentences) {
  return sentences.length > 0 && element("ul", sentences.map((text) => element("li", text)));
}

export function note(...children) {
  return element("p.note", children);
}

export function button(label, onclick, attributes = {}) {
  return element("button", { type: "button", onclick, ...attributes }, label);
}

/** Buttons of which one is pressed. */
export function choices(labels, choose, chosen = 0) {
  const press = (place) =>
    buttons.forEach((each, other) => each.setAttribute("aria-pressed", other === place));
  const buttons = labels.map((label, place) =>
    button(label, () => {
      press(place);
      choose(place);
    })
  );
  press(chosen);
  return element("div.choices", { role: "group" }, buttons);
}

/** A listener that runs the action for a key, and leaves the browser's own shortcuts alone. */
export function onKeys(actions) {
  return (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !actions[event.key]) return;
    event.preventDefault();
    actions[event.key](event);
  };
}

/** A line that screen readers speak when it changes. */
export function readout() {
  return element("div.readout", { "aria-live": "polite" });
}

/** Draws now that the element has a width, and again when that or the theme changes. */
export function keepDrawn(target, draw) {
  new ResizeObserver(draw).observe(target);
  target.classList.add("drawn");
  target.addEventListener("themechange", draw);
}
