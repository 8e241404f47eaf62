import { globSync, readdirSync, readFileSync } from 'node:fs';
import { afterAll, describe, expect, test } from 'vitest';
import { COMMON_PROBLEMS } from '../../functions/http/openapi.ts';
import { loadRoutes } from '../../functions/routes/sections.ts';
import { runtimes, startFleet } from '../support/fleet.ts';
import { createInstance } from '../support/instance.ts';
import { startStores } from '../support/stores.ts';

const routes = await loadRoutes();
const stores = await startStores({ migrated: false });
afterAll(stores.stop);

const filesIn = (folder) => readdirSync(`functions/console/${folder}`).map((file) => `${folder}/${file}`);
const ASSETS = ['kit', 'operator', 'reference'].flatMap(filesIn).filter((file) => /\.(css|js)$/.test(file));

describe.each(runtimes)('on %s', (runtime) => {
  test('the pages and all their files are served whole, under a strict policy, with no call to a store', async () => {
    await using fleet = await startFleet({ runtime, env: stores.env });
    const meter = await stores.meter();
    for (const path of ['/console', '/docs']) {
      const { status, headers, text } = await fleet.public.get(path);
      expect([status, headers.get('content-type')]).toEqual([200, 'text/html; charset=utf-8']);
      expect(headers.get('content-security-policy')).toMatch(/^default-src 'none'/);
      expect(headers.get('content-security-policy')).not.toMatch(/unsafe|\*|http|data:/);
      expect(text).not.toMatch(/(src|href)="(https?:)?\/\/| style=|\[object /);
    }
    for (const file of ASSETS) {
      const { text, headers } = await fleet.public.get(`/assets/${file}`);
      expect(text).toBe(readFileSync(`functions/console/${file}`, 'utf8'));
      expect(headers.get('content-type')).toContain(file.endsWith('.js') ? 'text/javascript' : 'text/css');
    }
    expect((await fleet.public.get('/assets/kit/icon.svg')).text).toMatch(/^<svg/);
    expect((await fleet.public.get('/assets/kit/constructor')).status).toBe(404);
    expect([...meter.redisCalls, ...meter.statements]).toEqual([]);
  });
});

test("the pages show money with the importer's digits", async () => {
  const one = createInstance(stores);
  const moduleUrl = (source) => `data:text/javascript;base64,${Buffer.from(source).toString('base64')}`;
  const digits = await one.public.get('/assets/kit/currency-digits.js');
  expect(digits.headers.get('content-type')).toContain('text/javascript');
  const { text } = await one.public.get('/assets/kit/format.browser.js');
  const { decimalsOf, money } = await import(moduleUrl(text.replace('./currency-digits.js', moduleUrl(digits.text))));
  expect(['JPY', 'HUF', 'KWD'].map(decimalsOf)).toEqual([0, 2, 3]);
  expect(money(1999, 'USD')).toBe('$19.99');
});

test('the reference has every route, an anchor for every problem code, and no dead link', async () => {
  const one = createInstance(stores);
  const [{ text }, { body: document }] = [await one.public.get('/docs'), await one.public.get('/openapi.json')];
  for (const [path, methods] of Object.entries(document.paths)) {
    for (const method of Object.keys(methods)) expect(text).toContain(`${method}</b><code>${path}</code>`);
  }
  const ids = [...text.matchAll(/ id="([^"]+)"/g)].map(([, id]) => id);
  const links = [...text.matchAll(/ href="#([^"]+)"/g)].map(([, id]) => id);
  const codes = [COMMON_PROBLEMS, ...routes.map(({ spec }) => spec.problems ?? {})].flatMap(Object.keys);
  const source = globSync('functions/**/*.ts').map((file) => readFileSync(file, 'utf8'));
  const undeclared = source.join().match(/(?<=new Problem\(\s*\d+,\s*')\w+/g);
  expect([...codes, ...undeclared, ...links].filter((id) => !ids.includes(id))).toEqual([]);
  expect(new Set(ids).size).toBe(ids.length);
  expect(text).toContain('<code>Shoes &gt; Trail</code>');
});
