import type { Sale } from '../../../../shared/client/client.ts';
import type { QueueReport } from '../../../../shared/queue/report-schema.ts';
import { counted, itemName, moment } from '../kit/format.ts';
import { card, muted, shareBar, table } from '../kit/widgets.ts';

export function queueCard(sale: Sale, report: QueueReport): HTMLElement {
  const { entries, offers, drawnAt } = report;
  const names = new Map(sale.items.map((item) => [item.id, itemName(item)]));
  const draw = drawnAt ? `drawn ${moment(drawnAt, 'medium')}` : 'not drawn yet';
  return card(
    'Queue',
    muted(`${counted(entries, 'entry', 'entries')} · ${counted(offers, 'offer')} made · ${draw}`),
    shareBar([
      ['good', 'bought', report.bought],
      ['warn', 'offered', report.offered],
      ['bad', 'no-shows', report.lapsed],
      ['info', 'waiting', report.waiting],
      ['quiet', 'left or missed', report.left + report.missed],
    ]),
    table(report.items, {
      Item: ({ id }) => names.get(id) ?? id,
      Waiting: ({ waiting }) => waiting,
      Offered: ({ offered }) => offered,
      Bought: ({ bought }) => bought,
      'No-shows': ({ lapsed }) => lapsed,
      Left: ({ left }) => left,
      Missed: ({ missed }) => missed,
    }),
  );
}
