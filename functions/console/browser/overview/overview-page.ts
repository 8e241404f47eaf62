import { api, POLLED } from '../api.ts';
import { type Content, h } from '../kit/dom.ts';
import { accepted } from '../kit/errors.ts';
import { live } from '../kit/live.ts';
import { card, columns, muted, notice, type Tone, table } from '../kit/widgets.ts';
import { link, type Visit } from '../navigation.ts';
import { saleSummary } from '../sales/sale-summary.ts';
import { session } from '../session.ts';
import { chart } from './chart.ts';
import { tiles } from './tiles.ts';
import { Timeline } from './timeline.ts';
import { readHealth } from './vitals.ts';

const HOT_KEYS_SHOWN = 8;
const SALES_SHOWN = 4;

type Charts = Record<string, [tone: Tone, label: string, counters: RegExp][]>;

const NO_STOCK = 'sold_out|all_held|queue_required';
const FAULTS = 'store_unavailable|overloaded|schema_behind|misconfigured|internal_error';

const MAJOR_CHARTS: Charts = {
  'Reads, by who answered': [
    ['good', 'memory', /^reads\{tier="memory"/],
    ['info', 'Redis', /^reads\{tier="redis"/],
    ['warn', 'database', /^reads\{tier="database"/],
    ['bad', 'stale or fallback', /^reads\{tier="(stale|fallback)"/],
  ],
  'Reservations, by outcome': [
    ['good', 'held', /^reservations\{outcome="held"/],
    ['info', 'no stock', new RegExp(`^reservations\\{outcome="(${NO_STOCK})"`)],
    ['quiet', 'other', new RegExp(`^reservations\\{outcome="(?!held|${NO_STOCK}|${FAULTS})`)],
    ['bad', 'failed', new RegExp(`^reservations\\{outcome="(${FAULTS})"`)],
  ],
};

const MINOR_CHARTS: Charts = {
  'Queue entries': [
    ['good', 'entered', /^entries\{outcome="entered"/],
    ['quiet', 'repeated or refused', /^entries\{outcome="(?!entered)/],
  ],
  'Database loads': [['warn', 'cache loads', /^database_loads$/]],
  'Calls to the stores': [
    ['warn', 'SQL statements', /^database_statements$/],
    ['info', 'Redis calls', /^redis_calls$/],
  ],
  Faults: [
    ['bad', 'store down', /^faults\{code="store_unavailable"/],
    ['warn', 'overloaded', /^faults\{code="overloaded"/],
    ['quiet', 'other', /^faults\{code="(?!store_unavailable|overloaded)/],
  ],
};

export function overviewPage({ signal }: Visit): Content {
  const timeline = new Timeline();
  const sales = card('Sales', live(2000, signal, drawSales));
  const hotKeys = card('Hot keys', live(5000, signal, drawHotKeys));
  return [live(1500, signal, () => drawHealth(timeline)), columns(sales, hotKeys)];
}

async function drawHealth(timeline: Timeline): Promise<Content> {
  const health = await readHealth(timeline.knownUntilMs);
  const { totals, history } = health.vitals;
  const banners = [
    !totals &&
      notice(
        'bad',
        'Redis is not answering, and the charts are kept there. Instances go on counting until it is back.',
      ),
    health.databaseTrouble && notice('bad', health.databaseTrouble),
  ];
  if (!totals) return [banners, tiles(health, timeline)];

  timeline.add(history, totals);
  const draw = (charts: Charts): HTMLElement[] =>
    Object.entries(charts).map(([title, series]) =>
      chart(
        title,
        series.map(([tone, label, counters]) => ({ tone, label, steps: timeline.steps(counters) })),
      ),
    );
  return [
    banners,
    tiles(health, timeline),
    columns(draw(MAJOR_CHARTS)),
    h('div', { class: 'columns minor' }, draw(MINOR_CHARTS)),
  ];
}

/** Running sales are asked for by themselves, so that no number of later ones can push them off the page. */
async function drawSales(): Promise<Content> {
  const [running, upcoming] = await Promise.all([
    accepted(api.admin.listSales({ state: 'open,paused' }, POLLED)),
    accepted(api.admin.listSales({ state: 'upcoming', limit: SALES_SHOWN }, POLLED)),
  ]);
  const room = Math.max(1, SALES_SHOWN - running.items.length);
  const shown = [...running.items, ...upcoming.items.slice(0, room)];
  if (shown.length > 0) return [shown.map(saleSummary), muted(link('All sales', 'sales'))];
  return muted('None is open or upcoming. ', session.may('admin') && link('Create one', 'new-sale'));
}

async function drawHotKeys(): Promise<Content> {
  type HotKey = { cache: string; key: string; hits: number };
  const { hot } = await accepted(api.send<{ hot: HotKey[] }>('GET', '/v1/admin/caches', POLLED));
  return table(
    hot.slice(0, HOT_KEYS_SHOWN),
    { Key: ({ key }) => key, Cache: ({ cache }) => cache, 'Hits in 10 s': ({ hits }) => hits },
    'No key has been hot in the last ten minutes.',
  );
}
