import { DEMO } from './demo-data.ts';
import type { Runtime } from './instance.ts';

export interface Banner {
  runtime: Runtime;
  urls: string[];
  dataDir: string;
  env: Record<string, string>;
  shopUrl?: string;
}

export function formatBanner({ runtime, urls, dataDir, env, shopUrl }: Banner): string {
  const [url] = urls;
  // A key that the user set may be a real one, so it is named and not shown.
  const shown = (name: string): string => (process.env[name] ? `\${${name}%%,*}` : `${env[name]}`);
  const facts = {
    API: urls.join('  '),
    'API docs': `${url}/docs`,
    Console: `${url}/console`,
    'Demo shop': shopUrl,
    'Admin key': shown('BREAKWATER_ADMIN_KEY'),
    'Server key': shown('BREAKWATER_SERVER_KEY'),
    Data: dataDir,
  };
  const bearer = (name: string): string => `-H "Authorization: Bearer ${shown(name)}"`;
  const examples = shopUrl
    ? [
        '# Read a product. Cache-Status says which tier answered.',
        `curl -i ${url}/v1/products/${DEMO.productId}`,
        '# Hold a unit in the open sale. Sending it again returns the same hold.',
        [
          `curl ${url}/v1/sales/${DEMO.saleId}/reservations ${bearer('BREAKWATER_SERVER_KEY')}`,
          `-H "Shopper-Id: ada" -H "Idempotency-Key: first-try" -H "Content-Type: application/json"`,
          `-d '${JSON.stringify({ lines: [{ itemId: DEMO.itemId, quantity: 1 }] })}'`,
        ].join(' '),
        '# Recount the sale from the database.',
        `curl ${url}/v1/admin/sales/${DEMO.saleId}/audit ${bearer('BREAKWATER_ADMIN_KEY')}`,
      ]
    : [`curl -i ${url}/v1/products`];
  return [
    '',
    `Breakwater is running on ${runtime}.`,
    '',
    ...Object.entries(facts).flatMap(([name, value]) => (value ? `  ${name.padEnd(12)}${value}` : [])),
    '',
    ...examples.map((line) => `  ${line}`),
    '',
    'Press Ctrl-C to stop.',
  ].join('\n');
}
