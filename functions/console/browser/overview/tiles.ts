import type { Vitals } from '../../../../shared/metrics/vitals-schema.ts';
import { h } from '../kit/dom.ts';
import { count, duration, percent, total } from '../kit/format.ts';
import { card, type Tone } from '../kit/widgets.ts';
import { STEP_SECONDS, type Timeline } from './timeline.ts';
import type { Health } from './vitals.ts';

const FRESH_LAG_MS = 2000;
const CRON_LATE_MS = 150_000;

type Reading = [tone: Tone | null, figure: string, note: string];

const UNKNOWN: Reading = ['quiet', 'Unknown', 'could not be read'];

/** The figures to take in at a glance. */
export function tiles({ vitals, databaseTrouble }: Health, timeline: Timeline): HTMLElement {
  const { totals, breakersOpen } = vitals;
  const reads = timeline.steps(/^reads\{/);
  const remembered = total(timeline.steps(/^reads\{tier="memory"/));
  const isServingStale = Boolean(timeline.steps(/^reads\{tier="stale"/).at(-1));
  const readings: Record<string, Reading> = {
    Reads: totals ? [null, `${count(Math.round((reads.at(-1) ?? 0) / STEP_SECONDS))}/s`, 'on all instances'] : UNKNOWN,
    'From memory': totals ? [null, percent(remembered, total(reads)), 'of the reads charted'] : UNKNOWN,
    Redis: storeReading(totals !== null, breakersOpen.redis),
    PostgreSQL: storeReading(databaseTrouble === undefined, breakersOpen.postgres),
    'Replay lag': lagReading(vitals, isServingStale),
    'Last cron run': cronReading(vitals),
  };
  const tile = ([title, [tone, figure, note]]: [string, Reading]): HTMLElement =>
    card(title, h('strong', { class: tone }, figure), h('small', {}, note));
  return h('div', { class: 'columns tiles' }, Object.entries(readings).map(tile));
}

function storeReading(isAnswering: boolean, isBreakerOpen: boolean): Reading {
  if (!isAnswering) return ['bad', 'Down', isBreakerOpen ? 'breaker open' : 'calls fail or time out'];
  return isBreakerOpen ? ['warn', 'Unsteady', 'a breaker is open'] : ['good', 'Up', 'breaker closed'];
}

/** With no readers nothing replays until cron does, so the lag of an idle shop is no fault. */
function lagReading({ replayLagMs, unknown }: Vitals, isServingStale: boolean): Reading {
  if (unknown.includes('replayLagMs')) return UNKNOWN;
  if (replayLagMs === null) return [null, '–', 'no replay yet'];
  if (replayLagMs < FRESH_LAG_MS) return ['good', duration(replayLagMs), 'copies are fresh'];
  if (isServingStale) return ['bad', duration(replayLagMs), 'reads are marked stale'];
  return [null, duration(replayLagMs), 'idle until the next read'];
}

function cronReading({ lastRun, totals, unknown }: Vitals): Reading {
  if (unknown.includes('lastRun') || totals === null) return UNKNOWN;
  if (lastRun === null) return ['warn', 'Never', 'is the schedule set?'];
  const ageMs = totals.atMs - Date.parse(lastRun.finishedAt);
  const failed = Object.entries(lastRun.jobs).flatMap(([job, { ok }]) => (ok ? [] : job));
  const figure = `${duration(ageMs)} ago`;
  if (failed.length > 0) return ['bad', figure, `failed: ${failed.join(', ')}`];
  return ageMs > CRON_LATE_MS ? ['warn', figure, 'overdue'] : ['good', figure, 'all jobs passed'];
}
