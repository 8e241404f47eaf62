import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';

export const PHONE = { width: 375, height: 740 };

const QUIET = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

/** The browser that CHROMIUM names, or else `chromium` on the PATH. */
export function launchChromium() {
  const onPath = process.env.PATH.split(delimiter).map((dir) => join(dir, 'chromium'));
  const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
  if (!executablePath) throw new Error('Install chromium, or set CHROMIUM to the path of Chrome or Chromium.');
  return chromium.launch({ executablePath, args: QUIET });
}

/** A tab with storage of its own. `mishaps` gathers script errors, policy violations and files from other hosts. */
export async function openTab(browser, url: string, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, ...options });
  const mishaps: string[] = [];
  page.setDefaultTimeout(60_000);
  page.on('pageerror', (error) => mishaps.push(error.message));
  page.on('console', (message) => {
    const isRefusal =
      message.text().startsWith('Failed to load resource') && !/\/assets\//.test(message.location().url);
    if (message.type() === 'error' && !isRefusal) mishaps.push(message.text());
  });
  page.on('request', (request) => {
    const isOwn = new URL(request.url()).origin === new URL(url).origin;
    if (!isOwn && !request.isNavigationRequest()) mishaps.push(request.url());
  });
  await page.goto(url);
  const button = (name: string) => page.getByRole('button', { name, exact: true }).first();
  const field = (label: string) => page.getByLabel(label).and(page.locator('input, select')).first();
  const shown = (text: string | RegExp) => page.getByText(text).filter({ visible: true }).first();
  return {
    page,
    mishaps,
    button,
    field,
    press: (name: string) => button(name).click(),
    /** Two presses on one spot, each a click of its own, as an impatient finger makes them. */
    async pressTwice(name: string) {
      await button(name).click({ trial: true });
      await button(name).evaluate(async (target) => {
        const { x, y, width, height } = target.getBoundingClientRect();
        target.click();
        await new Promise((resolve) => setTimeout(resolve, 450));
        document.elementFromPoint(x + width / 2, y + height / 2).click();
      });
    },
    follow: (name: string) => page.getByRole('link', { name, exact: true }).first().click(),
    sees: (text: string | RegExp) => shown(text).waitFor(),
    seesNo: (text: string | RegExp) => shown(text).waitFor({ state: 'hidden' }),
    region: (name: string) => page.getByRole('region', { name, exact: true }),
    async fill(values: Record<string, string>) {
      for (const [label, value] of Object.entries(values)) await field(label).fill(value);
    },
    /** The server gets the next requests to this address, and its replies are lost. */
    loseReplies: (pattern: string, times: number) =>
      page.route(pattern, (route) => route.fetch().then(() => route.abort()), { times }),
    scrollsSideways: () => page.evaluate(() => document.documentElement.scrollWidth > window.innerWidth),
    [Symbol.asyncDispose]: () => page.close(),
  };
}
