import { afterAll, afterEach, expect } from 'vitest';
import { startShop } from '../sales/sale-kit.ts';
import { startFleet } from '../support/fleet.ts';
import { launchChromium, openTab } from './chromium.ts';

export const MARKUP = '<img src=x onerror=alert(1)>';

/** A shop and a browser for a whole file. A test fails if one of its tabs had a mishap. */
export async function useConsole({ env: settings = {}, ...fleetOptions } = {}) {
  const stores = await startShop();
  const env = { ...stores.env, ...settings };
  const [fleet, browser] = await Promise.all([startFleet({ ...fleetOptions, env }), launchChromium()]);
  const tabs = [];
  afterAll(() => Promise.all([browser.close(), fleet.stop(), stores.stop()]));
  afterEach(() => {
    stores.faults.redis.heal();
    stores.faults.postgres.heal();
    expect(tabs.splice(0).flatMap(({ mishaps }) => mishaps)).toEqual([]);
  });

  async function open(fragment = '', { url = fleet.url, ...options } = {}) {
    tabs.push(await openTab(browser, `${url}/console${fragment}`, options));
    return tabs.at(-1);
  }

  async function signedIn(fragment = '', { key = env.BREAKWATER_ADMIN_KEY, ...options } = {}) {
    const tab = await open(fragment, options);
    await tab.fill({ 'Admin key': key });
    await tab.press('Sign in');
    await tab.sees('Sign out');
    return tab;
  }

  const keyFor = async (name: string, role: string) => (await fleet.admin.post('/v1/admin/keys', { name, role })).body;
  return { stores, env, fleet, open, signedIn, keyFor };
}
