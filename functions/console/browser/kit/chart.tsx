import type { VNode } from 'preact';
import { compact, count, total } from './format.ts';
import { legend, type Tone } from './widgets.tsx';

export type Series = [tone: Tone, label: string, amounts: number[]];

/** Stacked bars, from the bottom up, each `step` long. Below are what lies at the axis's `ends`, and each total. */
export function chart(title: string, series: Series[], step: string, ends: string[]): VNode {
  const columns = (series[0]?.[2] ?? []).map((_, x) => series.map(([, , amounts]) => amounts[x] ?? 0));
  const top = roundUp(Math.max(1, ...columns.map(total)));
  const bars = columns.map((amounts, x) => (
    <g>
      <title>{series.map(([, label], layer) => `${label}: ${count(amounts[layer] ?? 0)}`).join('\n')}</title>
      <rect x={x} width={1} height={top} />
      {amounts.map((height, layer) => {
        const y = top - total(amounts.slice(0, layer + 1));
        return height > 0 && <rect class={series[layer]?.[0]} x={x + 0.1} y={y} width={0.8} height={height} />;
      })}
    </g>
  ));
  return (
    <div class="chart muted">
      {compact(top)} in {step}
      <svg viewBox={`0 0 ${columns.length} ${top}`} preserveAspectRatio="none" role="img" aria-label={title}>
        {bars}
      </svg>
      <div class="row">
        <span>{ends[0]}</span>
        <span class="end">{ends[1]}</span>
      </div>
      {legend(series.map(([tone, label, amounts]) => [tone, label, total(amounts)]))}
    </div>
  );
}

function roundUp(peak: number): number {
  const magnitude = 10 ** Math.floor(Math.log10(peak));
  return magnitude * ([1, 1.5, 2, 3, 4, 5, 6, 8].find((factor) => factor * magnitude >= peak) ?? 10);
}
