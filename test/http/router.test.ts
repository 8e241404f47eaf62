import { expect, test } from 'vitest';
import { createApp } from '../../functions/app.ts';
import { SECTIONS } from '../../functions/routes/sections.ts';

const app = createApp({ runtime: { settings: { corsOrigins: [] } } });

test.each(SECTIONS)('the section of $paths.0 lists the paths of its contracts', async ({ paths, load }) => {
  expect(new Set(paths)).toEqual(new Set((await load()).map(({ spec }) => spec.path)));
});

test('no path hides another', () => {
  for (const path of SECTIONS.flatMap(({ paths }) => paths)) {
    const [[[[, first]]]] = app.router.match('GET', path.replace(/\{\w+\}/g, 'x'));
    expect(first.path).toBe(path.replace(/\{(\w+)\}/g, ':$1'));
  }
});
