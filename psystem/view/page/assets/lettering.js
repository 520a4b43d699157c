// Text in figures. It is SVG 1.1 of the plainest kind, so that any tool draws a saved figure: sizes are
// absolute, and a text of several parts is anchored at its start.

const FONT = "Helvetica, Arial, sans-serif"; // Cairo reads only the first, and every system has a match for it
const FONT_SIZE = 11;
const CENTRED = { "text-anchor": "middle" };
const FLUSH_RIGHT = { "text-anchor": "end" };
const BOLD = { "font-weight": "bold" };

const ruler = html("canvas", {}).getContext("2d");
const letterWidths = { normal: new Map(), bold: new Map() };

function textWidth(words, style = {}) {
  const weight = style["font-weight"] ?? "normal";
  let width = 0;
  for (const letter of words) {
    width += obtain(letterWidths[weight], letter, () => {
      ruler.font = `${weight} 100px ${FONT}`;
      return ruler.measureText(letter).width / 100;
    });
  }
  return width * (style["font-size"] ?? FONT_SIZE);
}

// As much of the words as fits in the width.
function fitted(words, width, style) {
  let length = Math.min(words.length, Math.ceil(width / 2));
  while (length > 1 && textWidth(clip(words, length), style) > width) length--;
  return clip(words, length);
}

// The same for words with counts, which take less room once they are raised.
const fittedFormula = (words, width, style) =>
  textWidth(words.replaceAll("^", ""), style) <= width ? words : fitted(words, width, style);

const text = (x, y, words, style = {}) => svg("text", { x: x.toFixed(1), y: y.toFixed(1), ...style }, words);

// A patch of the ground's colour under a line of text, which keeps it readable where it crosses a drawing.
const backing = (left, y, width, size, ground) =>
  ground &&
  svg("path", {
    d: rectangle(left - 1, y - 0.85 * size, width + 2, 1.1 * size),
    fill: ground,
    "fill-opacity": 0.9,
  });

function backedText(x, y, words, style = {}, ground = "white") {
  const width = textWidth(words, style);
  const left = x - ({ middle: width / 2, end: width }[style["text-anchor"]] ?? 0);
  return [backing(left, y, width, style["font-size"] ?? FONT_SIZE, ground), text(x, y, words, style)];
}

// Phrases of {words, style} in a centred line, with each count as in `a^3` raised.
function formula(x, y, phrases, size, ground) {
  const runs = phrases
    .flatMap(({ words, style }, index) =>
      splitAtPowers(`${index ? " " : ""}${words}`).map((part, i) => ({
        words: part.replaceAll(" ", "\u00a0"), // some tools drop a plain space at the end of a part
        style: { ...style, "font-size": i % 2 ? 0.75 * size : size },
        rise: i % 2 ? Math.round(0.35 * size) : 0,
      })),
    )
    .filter((run) => run.words);
  const width = runs.reduce((sum, run) => sum + textWidth(run.words, run.style), 0);
  const spans = runs.map((run, i) =>
    svg("tspan", { ...run.style, dy: (runs[i - 1]?.rise ?? 0) - run.rise }, run.words),
  );
  return [backing(x - width / 2, y, width, size, ground), text(x - width / 2, y, spans)];
}

// The phrases of as many objects as fit in so many lines, then the number of the rest.
function wrapPhrases(objects, phraseOf, width, mostLines, size) {
  const faint = (words) => ({ words, style: { fill: FAINT } });
  const measure = ({ words, style }) =>
    textWidth(`${words.replace("^", "")} `, { ...style, "font-size": size });
  const lines = [objects.length ? [] : [faint("λ")]];
  let used = 0;
  for (const [index, object] of objects.entries()) {
    const phrase = phraseOf(object);
    if (used && used + measure(phrase) > width && lines.length < mostLines) {
      lines.push([]);
      used = 0;
    }
    const rest = faint(`+${thousands(objects.length - index)}`);
    const reserved = index < objects.length - 1 ? measure(rest) : 0;
    if (lines.length >= mostLines && used + measure(phrase) + reserved > width) {
      lines.at(-1).push(index ? rest : faint(counted(objects.length, "kind")));
      break;
    }
    used += measure(phrase);
    if (used > width)
      phrase.words = fittedFormula(phrase.words, width, { ...phrase.style, "font-size": size });
    lines.at(-1).push(phrase);
  }
  return lines;
}
