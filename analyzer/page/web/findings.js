// Findings, each with its source lines, evidence, fix and gain.
import { phrase, report, words } from "./data.js";
import { bullets, element, note, section } from "./elements.js";
import { swatch } from "./paint.js";

function sourceLines({ lines, firstLine, line }) {
  const indents = lines.filter((text) => text.trim()).map((text) => text.search(/\S/));
  const shared = Math.min(...indents);
  return element(
    "pre",
    { tabindex: 0 },
    lines.map((text, place) =>
      element(
        firstLine + place === line ? "mark" : "span",
        { "data-line": firstLine + place },
        `${text.slice(shared)}\n`,
      )
    ),
  );
}

function excerpt(site) {
  return element(
    "figure.excerpt",
    element(
      "figcaption",
      element("code.place", site.label),
      site.function && element("code", site.function),
      site.file?.includes("/") && element("span.path", site.file),
      site.note && note(site.note),
    ),
    site.lines && sourceLines(site),
  );
}

function advice(format, text) {
  return element("p.advice", phrase(format, element("span", text)));
}

export function findingCard(finding) {
  return element(
    "article.finding",
    element(
      "header",
      element(
        "div",
        finding.kind && element("p.cause", swatch(finding.kind), finding.label),
        element("h3", finding.headline),
      ),
      finding.gain && element("p.gain", element("b", finding.gain), words.predictedGain),
    ),
    finding.excerpts.map(excerpt),
    bullets(finding.evidence),
    element(
      "div.fix",
      advice(words.fix, finding.fix),
      finding.prediction && element("p.prediction", finding.prediction),
      finding.otherFix && advice(words.otherFix, finding.otherFix),
    ),
  );
}

/** `view` is missing for a job with no GPU work. */
export function findingsSection(view) {
  const cards = [...view?.findings ?? [], ...report.remarks].map(findingCard);
  if (!view && !cards.length && !report.leftOut) return null;
  return section(
    "findings",
    words.findings,
    cards.length ? cards : element("p", words.noFindings),
    report.leftOut && note(report.leftOut),
    view?.allFixes && element("p.together", view.allFixes),
    view?.innocent.length > 0 && [element("h3", words.innocent), bullets(view.innocent)],
  );
}
