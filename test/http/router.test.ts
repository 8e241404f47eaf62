import { expect, test } from 'vitest';
import { createApp } from '../../functions/app.ts';
import { SECTIONS } from '../../functions/routes/sections.ts';

const app = createApp({ runtime: { settings: { corsOrigins: [] } } });

// A fixed segment where another route has a parameter and goes on would put every request on the slower trie.
test("the routes fit Hono's fastest router", () => {
  app.router.match('GET', '/');
  expect(app.router.name).toBe('SmartRouter + RegExpRouter');
});

test.each(SECTIONS)('the section of $paths.0 lists the paths of its contracts', async ({ paths, load }) => {
  expect(new Set(paths)).toEqual(new Set((await load()).map(({ spec }) => spec.path)));
});

test('no path hides another', () => {
  for (const path of SECTIONS.flatMap(({ paths }) => paths)) {
    const [[[[, first]]]] = app.router.match('GET', path.replace(/\{\w+\}/g, 'x'));
    expect(first.path).toBe(path.replace(/\{(\w+)\}/g, ':$1'));
  }
});
