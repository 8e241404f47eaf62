// Makes the fixture of the release that is checked out. Run it once, at the release's commit:
//   node --import ./test/support/text-imports.ts test/upgrade/recorder/record.ts
import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import manifest from '../../../package.json' with { type: 'json' };
import { startRiggedStripe } from '../../payments/rigged-stripe.ts';
import { createInstance } from '../../support/instance.ts';
import { PATIENT, startStores } from '../../support/stores.ts';
import { LOOPBACK_WEBHOOKS, startReceiver } from '../../webhooks/receiver.ts';
import { pathsToRead } from './paths.ts';
import { fillShop } from './shop.ts';

const dir = new URL(`../release-${manifest.version}/`, import.meta.url);
const serverKey = 'the-server-key-of-the-stored-release';

await using stores = await startStores();
await using receiver = await startReceiver();
const stripe = await startRiggedStripe();
stripe.events.sendsAtOnce = false;
Object.assign(stores.env, PATIENT, LOOPBACK_WEBHOOKS, stripe.env, { BREAKWATER_SERVER_KEY: serverKey });
const app = createInstance(stores);
const shop = { serverKey, ...(await fillShop({ app, stores, stripe, receiver })), savedAt: new Date().toISOString() };
await app.settled();

// A new instance, so that no reply comes from a copy in memory.
const reader = createInstance(stores);
const callers = { ...reader, session: reader.withToken(shop.tokens.live), eve: reader.shopper('eve') };
const replies = [];
for (const [caller, paths] of Object.entries(pathsToRead(shop))) {
  for (const path of paths) {
    const { status, headers, text } = await callers[caller].get(path);
    if (status !== 200) throw new Error(`${path} answered ${text}`);
    const body = JSON.parse(text, (name, value) => (name === 'serverTime' ? undefined : value));
    replies.push({ caller, path, etag: headers.get('etag') ?? undefined, body });
  }
}
await reader.settled();
stripe.stop();

const lines = (values) => `[\n${values.map((value) => `  ${JSON.stringify(value)}`).join(',\n')}\n]\n`;
const files = {
  'shop.json': `${JSON.stringify(shop, null, 2)}\n`,
  'replies.json': lines(replies),
  'redis.json': lines(await dumpRedis()),
  'postgres.dump': dumpPostgres(),
  'stripe.json': `${JSON.stringify(stripe.account.records)}\n`,
};
mkdirSync(dir);
for (const [name, text] of Object.entries(files)) writeFileSync(new URL(name, dir), text);

async function dumpRedis() {
  const entries = [];
  for (const key of (await stores.redis.keys('*')).sort()) {
    const [ttlMs, dump] = [await stores.redis.pttl(key), await stores.redis.dumpBuffer(key)];
    if (dump) entries.push({ key, ttlMs: Math.max(ttlMs, 0), dump: dump.toString('base64') });
  }
  return entries;
}

/** Plain SQL, without the comments and the commands that only psql knows. */
function dumpPostgres() {
  const args = ['--inserts', '--no-owner', stores.directDatabaseUrl];
  const dump = execFileSync('pg_dump', args, { encoding: 'utf8' });
  return dump.replace(/^--\n-- .*\n--\n|^-- Dumped .*\n|^\\(un)?restrict .*\n/gm, '').replace(/\n{3,}/g, '\n\n');
}
