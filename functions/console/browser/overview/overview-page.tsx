import { useRef } from 'preact/hooks';
import { STEP_MS, STEPS } from '../../../../shared/metrics/steps.ts';
import { api, isOn, POLLED } from '../api.ts';
import { chart, type Series } from '../kit/chart.tsx';
import { accepted } from '../kit/errors.ts';
import { duration } from '../kit/format.ts';
import { shown, useRead } from '../kit/reads.tsx';
import { Card, type Columns, type Content, muted, notice, type Tone, table } from '../kit/widgets.tsx';
import { link } from '../navigation.tsx';
import { saleSummary } from '../sales/sale-summary.tsx';
import { session } from '../session.ts';
import { type Health, isSilent, readHealth } from './health.ts';
import { tiles } from './tiles.tsx';
import { amountsByStep } from './timeline.ts';

const HOT_KEYS_SHOWN = 8;
const SALES_SHOWN = 4;
const CHART_ENDS = [`${duration(STEPS * STEP_MS)} ago`, 'now'];
const NO_STOCK = 'sold_out|all_held|queue_required';
const FAULTS = 'store_unavailable|overloaded|schema_behind|misconfigured|internal_error';
const NO_REDIS = 'Redis is not answering, and the charts are kept there. Instances go on counting until it is back.';
const NO_DATABASE = 'PostgreSQL is not answering. Reads come from copies, and nobody can reserve or pay.';

/** Made of the counter `held`, which is read from PostgreSQL, and of the instances' own. */
type Charts = Record<string, [tone: Tone, label: string, counters: RegExp][] | false>;

const MAJOR_CHARTS: Charts = {
  'Reads, by who answered': [
    ['good', 'memory', /^reads\{tier="memory"/],
    ['info', 'Redis', /^reads\{tier="redis"/],
    ['warn', 'database', /^reads\{tier="database"/],
    ['bad', 'stale or fallback', /^reads\{tier="(stale|fallback)"/],
  ],
  'Reservations, by outcome': isOn('sales') && [
    ['good', 'held or offered', /^held$/],
    ['info', 'no stock', new RegExp(`^reservations\\{outcome="(${NO_STOCK})"`)],
    ['quiet', 'other', new RegExp(`^reservations\\{outcome="(?!held|${NO_STOCK}|${FAULTS})`)],
    ['bad', 'failed', new RegExp(`^reservations\\{outcome="(${FAULTS})"`)],
  ],
};

const MINOR_CHARTS: Charts = {
  'Queue entries': isOn('queue') && [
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

export function OverviewPage(): Content {
  const last = useRef<Health | undefined>(undefined);
  const health = useRead(() => readHealth(last.current), [], 1500);
  last.current = health.value;
  return [
    shown(health, drawHealth),
    <div class="columns">{[isOn('sales') && <Sales />, isOn('caches') && <HotKeys />]}</div>,
  ];
}

function drawHealth(health: Health): Content {
  const { vitals, holds, databaseFault: fault } = health;
  const { totals, history } = vitals;
  const amountsOf = (names: RegExp): number[] =>
    amountsByStep(names.test('held') ? holds : history, totals?.atMs ?? 0, names);
  const draw = (charts: Charts): Content =>
    Object.entries(charts).map(([title, counters]) => {
      if (!counters) return null;
      const series = counters.map(([tone, label, names]): Series => [tone, label, amountsOf(names)]);
      return <Card title={title}>{chart(title, series, duration(STEP_MS), CHART_ENDS)}</Card>;
    });
  return [
    !totals && notice('bad', NO_REDIS),
    fault && (isSilent(fault) ? notice('bad', NO_DATABASE) : notice('warn', fault.message)),
    tiles(health),
    totals && <div class="columns">{draw(MAJOR_CHARTS)}</div>,
    totals && <div class="columns minor">{draw(MINOR_CHARTS)}</div>,
    totals && muted("Holds and offers are exact. An idle instance's other counts arrive with its next request."),
  ];
}

/** Running sales are asked for by themselves, so that no number of later ones can push them off the page. */
function Sales(): Content {
  const running = useRead(() => accepted(api.admin.listSales({ state: 'open,paused' }, POLLED)), [], 2000);
  const later = useRead(
    () => accepted(api.admin.listSales({ state: 'upcoming', limit: SALES_SHOWN }, POLLED)),
    [],
    2000,
  );
  const list = shown(running, ({ items }) => {
    const sales = [...items, ...(later.value?.items ?? []).slice(0, Math.max(1, SALES_SHOWN - items.length))];
    if (sales.length > 0) return [sales.map(saleSummary), muted(link('All sales', 'sales'))];
    return later.value && muted('None is open or upcoming. ', session.may('admin') && link('Create one', 'new-sale'));
  });
  return <Card title="Sales">{list}</Card>;
}

function HotKeys(): Content {
  type HotKey = { cache: string; key: string; hits: number };
  const columns: Columns<HotKey> = {
    Key: (hot) => hot.key,
    Cache: (hot) => hot.cache,
    'Hits in up to a minute': (hot) => hot.hits,
  };
  const caches = useRead(() => accepted(api.send<{ hot: HotKey[] }>('GET', '/v1/admin/caches', POLLED)), [], 5000);
  const none = 'No key has been hot in the last ten minutes.';
  return <Card title="Hot keys">{shown(caches, ({ hot }) => table(hot.slice(0, HOT_KEYS_SHOWN), columns, none))}</Card>;
}
