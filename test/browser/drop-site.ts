import { once } from 'node:events';
import { createServer } from 'node:http';
import axe from 'axe-core';
import { afterAll, afterEach, expect } from 'vitest';
import { startRiggedStripe } from '../payments/rigged-stripe.ts';
import { startTurnstile } from '../queue/turnstile-stand-in.ts';
import { startShop } from '../sales/sale-kit.ts';
import { startFleet } from '../support/fleet.ts';
import { launchChromium } from './chromium.ts';

export const SIZES = ['S', 'M', 'L'].map((Size, at) => ({
  id: Size.toLowerCase(),
  title: 'Storm jacket',
  options: { Size },
  price: Size === 'L' ? 15_950 : 14_900,
  initialStock: [0, 1, 5][at],
}));

/** Breakwater on workerd, and a shop's site on another origin that embeds the element under a strict policy. */
export async function useDropSite() {
  const tokensGiven: string[] = [];
  const site = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, origin);
    const shopperId = /shopper=(\w+)/.exec(request.headers.cookie)?.[1];
    if (pathname === '/token' && shopperId) {
      tokensGiven.push(shopperId);
      return response.end((await fleet.server.post('/v1/sessions', { shopperId })).text);
    }
    if (pathname === '/token') return response.writeHead(401).end();
    const policy = `default-src 'none'; script-src ${fleet.url}; connect-src 'self' ${fleet.url}; require-trusted-types-for 'script'`;
    response.writeHead(200, { 'Content-Type': 'text/html; charset=utf-8', 'Content-Security-Policy': policy });
    response.end(`<!doctype html><html lang="${searchParams.get('lang') ?? 'en'}"><title>Shop</title>
      <meta name="viewport" content="width=device-width"><script type="module" src="${fleet.url}/embed.js"></script>
      <main><h1>Shop</h1><breakwater-drop sale="${pathname.slice(1)}" token-url="/token" sign-in-url="/login"></breakwater-drop></main>`);
  }).listen(0, '127.0.0.1');
  await once(site, 'listening');
  const origin = `http://127.0.0.1:${site.address().port}`;
  const [stores, stripe, browser] = await Promise.all([startShop(), startRiggedStripe(), launchChromium()]);
  const turnstile = await startTurnstile();
  const fleet = await startFleet({
    runtime: 'workers',
    env: { ...stores.env, ...stripe.env, ...turnstile.env, BREAKWATER_CORS_ORIGINS: origin },
  });
  stripe.events.url = `${fleet.url}/v1/payments/stripe/events`;

  const mishaps: string[] = [];
  afterEach(async () => {
    await Promise.all(browser.contexts().map((context) => context.close()));
    expect(mishaps.splice(0)).toEqual([]);
  });
  afterAll(async () => {
    await Promise.all([browser.close(), fleet[Symbol.asyncDispose]()]);
    site.close();
    await Promise.all([stores.stop(), stripe.stop(), turnstile.stop()]);
  });

  /** A browser of its own, signed in if `shopper` is given. Its tabs share their storage. */
  async function device({ shopper, ...options } = {}) {
    const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, ...options });
    // An idle page polls every 30 s.
    context.setDefaultTimeout(120_000);
    if (shopper) await context.addCookies([{ name: 'shopper', value: shopper, url: origin }]);
    const requests: string[] = [];
    context.on('request', (request) => requests.push(`${request.method()} ${new URL(request.url()).pathname}`));
    context.on('weberror', (error) => mishaps.push(error.error().message));
    context.on('console', (message) => {
      if (message.type() === 'error' && !/^Failed to load|favicon/.test(message.text())) mishaps.push(message.text());
    });
    const open = async (path: string) => {
      const page = await context.newPage();
      await page.goto(new URL(path, origin).href);
      return tabOn(page);
    };
    return { context, requests, open };
  }

  return { fleet, stores, stripe, turnstile, origin, tokensGiven, device };
}

function tabOn(page) {
  const button = (name: string | RegExp) => page.getByRole('button', { name });
  const sees = (text: string | RegExp) => page.locator('breakwater-drop').getByText(text).first().waitFor();
  return {
    page,
    button,
    sees,
    text: () => page.locator('breakwater-drop .card').innerText(),
    press: (name: string | RegExp) => button(name).click(),
    choose: (size: string) => page.getByRole('radio', { name: new RegExp(`^${size}\\b`) }).check(),
    payAtStripe: () => page.waitForURL(/cs_test/).then(() => button(/^Pay \S/).click()),
    /** The page says this, says it again after a reload, and axe finds nothing. */
    async stays(text: string | RegExp) {
      await sees(text);
      await page.reload();
      await sees(text);
      const found = await page.evaluate(
        `${axe.source}; axe.run({ preload: false }).then((result) => result.violations)`,
      );
      expect(found.map(({ id, nodes }) => `${id}: ${nodes[0].html}`)).toEqual([]);
      expect(await page.evaluate(() => document.documentElement.scrollWidth > innerWidth)).toBe(false);
    },
  };
}
