import { h, svg } from '../kit/dom.ts';
import { compact, count, total } from '../kit/format.ts';
import { card, legend, row, type Tone } from '../kit/widgets.ts';
import { STEP_SECONDS, STEPS } from './timeline.ts';

export interface Series {
  tone: Tone;
  label: string;
  steps: number[];
}

/** Stacked bars of rates, from the bottom up, with each series' total below. */
export function chart(title: string, series: Series[]): HTMLElement {
  const ratesAt = (step: number): number[] => series.map(({ steps }) => (steps[step] ?? 0) / STEP_SECONDS);
  const columns = Array.from({ length: STEPS }, (_, step) => ratesAt(step));
  const top = roundUp(Math.max(...columns.map(total)));

  function column(rates: number[], x: number): SVGElement {
    const bars = rates.map((rate, layer) => {
      const y = top - total(rates.slice(0, layer + 1));
      return rate > 0 && svg('rect', { class: series[layer]?.tone, x: x + 0.1, width: 0.8, y, height: rate });
    });
    const tooltip = rates.map((rate, layer) => `${series[layer]?.label}: ${count(rate)}/s`).join('\n');
    return svg('g', {}, svg('title', {}, tooltip), svg('rect', { x, width: 1, height: top }), bars);
  }

  const frame = { viewBox: `0 0 ${STEPS} ${top}`, preserveAspectRatio: 'none', role: 'img', 'aria-label': title };
  const axis = row(h('span', {}, `${(STEPS * STEP_SECONDS) / 60} min ago`), h('span', {}, 'now'));
  return card(
    title,
    h('div', { class: 'chart' }, `${compact(top)}/s`, svg('svg', frame, columns.map(column)), axis),
    legend(series.map(({ tone, label, steps }) => [tone, label, Math.round(total(steps))])),
  );
}

function roundUp(peak: number): number {
  const magnitude = 10 ** Math.floor(Math.log10(Math.max(peak, 1)));
  return magnitude * ([1, 1.5, 2, 3, 4, 5, 6, 8].find((factor) => factor * magnitude >= peak) ?? 10);
}
