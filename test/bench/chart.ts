import { figure } from './report.ts';

const [WIDTH, PANEL_WIDTH, PLOT_WIDTH, PLOT_HEIGHT, LEFT, TOP, ROW_HEIGHT] = [900, 290, 230, 140, 56, 140, 205];
// Breakwater comes first. The lines also differ in their dashes, for those who cannot tell the colours apart.
const STYLES = [
  'stroke="#0b6e99" stroke-width="3"',
  'stroke="#6b7682" stroke-width="1.5" stroke-dasharray="6 3"',
  'stroke="#c2661a" stroke-width="1.5" stroke-dasharray="2 2"',
];

/**
 * Line charts as SVG, over a logarithmic axis of `xs`: a column for each of `columns` (`{title, series}`), and a row for
 * each of `measures` (`[key, title]`). A series is `{label, points}`, with a point for each of `xs`.
 */
export function drawChart({ heading, xTitle, xs, columns, measures }) {
  const height = TOP + measures.length * ROW_HEIGHT;
  const xOf = (x: number) => round((PLOT_WIDTH * Math.log(x / xs[0])) / Math.log(xs.at(-1) / xs[0]));

  function drawPanel(series, [key, title], row: number) {
    const top = roundUp(Math.max(...series.flatMap(({ points }) => points.map((point) => point[key]))));
    const yOf = (y: number) => round(PLOT_HEIGHT * (1 - y / top));
    const grid = [0, top / 2, top].map(
      (y) => `<path d="M0 ${yOf(y)}h${PLOT_WIDTH}" stroke="#dde2e6"/>${text(-6, yOf(y) + 4, figure(y), 'end')}`,
    );
    const ticks = xs.map((x: number) => text(xOf(x), PLOT_HEIGHT + 16, figure(x), 'middle'));
    const lines = series.map(({ points }, index: number) => {
      const places = points.map((point, at: number) => `${xOf(xs[at])},${yOf(point[key])}`);
      return `<polyline points="${places.join(' ')}" fill="none" ${STYLES[index]}/>`;
    });
    const parts = [text(0, -10, title), ...grid, ...ticks, ...lines.toReversed()];
    return `<g transform="translate(0 ${TOP + row * ROW_HEIGHT})">\n${parts.join('\n')}\n</g>`;
  }

  function drawColumn({ title, series }, index: number) {
    const legend = series.map(
      ({ label }, at: number) => `<path d="M0 ${72 + 15 * at}h26" ${STYLES[at]}/>${text(32, 76 + 15 * at, label)}`,
    );
    const panels = measures.map((measure, row: number) => drawPanel(series, measure, row));
    const parts = [`<text y="58" font-size="14" font-weight="bold">${title}</text>`, ...legend, ...panels];
    return `<g transform="translate(${LEFT + index * PANEL_WIDTH} 0)">\n${parts.join('\n')}\n</g>`;
  }

  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" font-family="sans-serif" font-size="11" fill="#1d2730">
<title>${heading}</title>
<rect width="${WIDTH}" height="${height}" fill="#fff"/>
<text x="20" y="28" font-size="17" font-weight="bold">${heading}</text>
${columns.map(drawColumn).join('\n')}
<text x="${WIDTH / 2}" y="${height - 18}" text-anchor="middle" font-size="13">${xTitle}</text>
</svg>\n`;
}

const round = (value: number) => Math.round(10 * value) / 10;

const text = (x: number, y: number, words: string, anchor = 'start') =>
  `<text x="${x}" y="${y}" text-anchor="${anchor}">${words}</text>`;

/** To a top of the axis that halves neatly. */
function roundUp(value: number) {
  const unit = 10 ** Math.floor(Math.log10(value || 1));
  return unit * [1, 1.2, 1.6, 2, 3, 4, 6, 8, 10].find((step) => step * unit >= value);
}
