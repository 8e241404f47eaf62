import type { Sale } from '../../../../shared/client/client.ts';
import type { SaleReport } from '../../../../shared/sales/sale-report.ts';
import { api } from '../api.ts';
import { chart } from '../kit/chart.tsx';
import { accepted } from '../kit/errors.ts';
import { count, duration, moment, money } from '../kit/format.ts';
import { shown, useRead } from '../kit/reads.tsx';
import { Card, type Content, facts, type Tone, table } from '../kit/widgets.tsx';
import { nameIn } from './sale-summary.tsx';

export function ReportCard({ sale }: { sale: Sale }): Content {
  const read = useRead(() => accepted(api.admin.report(sale.id)), [], 5000);
  const content = shown(read, ({ currency, funnel, revenue, refunded, items, timeline }) => [
    facts({
      Revenue: `${money(revenue, currency)}, after ${money(refunded, currency)} of refunds`,
      Entered: funnel.entered !== null && count(funnel.entered),
      'Held or offered': `${count(funnel.offered)}, of which ${count(funnel.noShows)} ran out unpaid`,
      Paid: count(funnel.paid),
    }),
    table(items, {
      Item: ({ id }) => nameIn(sale, id),
      Demand: ({ demand }) => demand,
      Sold: ({ sold }) => sold,
      Revenue: (item) => money(item.revenue, currency),
      'Sold out after': ({ sellThroughSeconds: seconds }) => (seconds === null ? '–' : duration(seconds * 1000)),
    }),
    <div class="columns minor">
      {funnel.entered !== null && chartOf(timeline, 'info', 'entered')}
      {chartOf(timeline, 'warn', 'offered')}
      {chartOf(timeline, 'good', 'paid')}
    </div>,
  ]);
  return <Card title="Report">{content}</Card>;
}

/** The timeline has running totals, and a bar is what one step added. */
function chartOf(timeline: SaleReport['timeline'], tone: Tone, stage: 'entered' | 'offered' | 'paid'): Content {
  const [first, second, last] = [timeline[0], timeline[1], timeline.at(-1)];
  if (!first || !second || !last) return null;
  const amounts = timeline.map((point, at) => (point[stage] ?? 0) - (timeline[at - 1]?.[stage] ?? 0));
  const step = duration(Date.parse(second.at) - Date.parse(first.at));
  const ends = [`up to ${moment(first.at, 'medium')}`, moment(last.at, 'medium')];
  return chart(stage, [[tone, stage, amounts]], step, ends);
}
