import consolePage from '../../../console/browser/console.html';
import { pageHeaders } from '../../../console/page-headers.ts';
import { route } from '../../../http/route.ts';
import { EVENT_TYPES } from '../../features.ts';

const page = { method: 'get', access: 'public', limit: 'none', replies: {} } as const;

// The page holds no data. It asks for a key, which every call that it makes needs.
export const consoleRoutes = [
  route({ ...page, path: '/console', summary: "The operator's console" }, ({ services, send }) => {
    const facts = `data-features-off="${services.runtime.settings.featuresOff}" data-event-types="${EVENT_TYPES}"`;
    return send(
      200,
      consolePage.replace('data-features-off="" data-event-types=""', facts),
      pageHeaders('console.html'),
    );
  }),
  route({ ...page, path: '/console/', summary: 'Leads to the console' }, ({ send }) =>
    send(308, null, { Location: '../console' }),
  ),
];
