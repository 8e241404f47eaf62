import { diagnose } from '../../functions/diagnostics/diagnose.ts';
import { examine, type Finding, failed, ok, type Verdict } from '../../functions/diagnostics/finding.ts';
import { readKeys } from '../../functions/http/keys.ts';
import { createServices } from '../../functions/services.ts';
import { type Env, readSettings } from '../../shared/runtime/settings.ts';
import { connectStores } from '../../shared/stores.ts';
import { type AdminApi, connectAdminApi, describeRefusal, readJson, TARGET_HELP, targetIn } from '../admin-api.ts';
import { UsageFailure } from '../failure.ts';
import { Flags } from '../flags.ts';
import { namesOwnStores, patiently } from '../store-access.ts';

export const help = `Usage: breakwater doctor [flags]

Checks the keys, both stores and their distance, connections, the schema, the Lua scripts, eviction, Hyperdrive's query
cache, the scheduled function and Stripe, from inside a deployment. It prints the remedy for each check that fails, and
then exits with 1.

  --instances N     the most instances that the fleet will have, to compare their connections with the server's
  --origin URL      a page's origin, such as https://shop.example, to check that its browser may call the deployment
${TARGET_HELP}
With no address, and with DATABASE_URL or UPSTASH_REDIS_REST_URL set, it checks those stores from this machine.`;

const NEW_KEYS = 'Give each role its own key, made with "openssl rand -hex 32".';
const MEND_SETTING = 'Correct that setting.';

export async function run(args: string[]): Promise<number> {
  const flags = new Flags(args, help);
  const instances = flags.has('instances') ? flags.integer('instances', 1, 100_000) : undefined;
  const origin = flags.has('origin') ? originIn(flags.text('origin')) : undefined;
  const isLocal = namesOwnStores() && !origin && !flags.text('url') && !process.env.BREAKWATER_URL;
  const api = isLocal ? undefined : connectAdminApi(targetIn(flags));
  const findings = await (api ? checkDeployment(api, instances) : checkFromHere(patiently(process.env), instances));
  if (api && origin) findings.push({ check: 'CORS', ...(await checkCors(api.url, origin)) });
  for (const { status, check, detail, remedy } of findings) {
    console.log(`${status.padEnd(9)}${check.padEnd(13)}${detail}`);
    if (remedy) console.log(`${' '.repeat(22)}${remedy}`);
  }
  return findings.some(({ status }) => status === 'failed') ? 1 : 0;
}

async function checkDeployment(api: AdminApi, instances?: number): Promise<Finding[]> {
  console.log(`Checking ${api.url}`);
  const health = await api.send('/health');
  if (!health.ok) {
    const remedy = "Check the address, and correct any setting that is named in the deployment's secrets.";
    return [{ check: 'Settings', ...failed(await describeRefusal(health), remedy) }];
  }
  const response = await api.send(`/v1/admin/diagnostics${instances === undefined ? '' : `?instances=${instances}`}`);
  if (response.status === 401 || response.status === 403) {
    return [{ check: 'Keys', ...failed('the admin key was refused', "Set BREAKWATER_ADMIN_KEY to the deployment's.") }];
  }
  if (!response.ok) {
    return [{ check: 'Deployment', ...failed(await describeRefusal(response), 'Check the address and the log.') }];
  }
  const { findings } = await readJson<{ findings: Finding[] }>(response);
  // An instance is only healthy with two keys that are long enough and differ.
  return [{ check: 'Keys', ...ok('both are sound, and the admin key is accepted') }, ...findings];
}

function originIn(text = ''): string {
  if (/^https?:\/\//.test(text) && URL.canParse(text)) return new URL(text).origin;
  throw new UsageFailure(`--origin must be like https://shop.example, not "${text}".`);
}

/** Asks as a browser does: a preflight for a shopper's write, and then a read. */
async function checkCors(url: string, origin: string): Promise<Verdict> {
  const asked = { 'access-control-request-method': 'POST', 'access-control-request-headers': 'authorization' };
  for (const [method, headers] of Object.entries({ OPTIONS: { origin, ...asked }, GET: { origin } })) {
    const response = await fetch(`${url}/health`, { method, headers, signal: AbortSignal.timeout(60_000) });
    const allowed = response.headers.get('access-control-allow-origin');
    if (response.ok && (allowed === origin || allowed === '*')) {
      if (method === 'GET' || /authorization/i.test(response.headers.get('access-control-allow-headers') ?? ''))
        continue;
      return failed(`${origin} may not send a shopper's token`, 'A CDN must pass on Access-Control-Request-Headers.');
    }
    const detail = `${origin} is not let in: ${method} got ${response.status}, and allows ${allowed ?? 'no origin'}`;
    return failed(detail, 'Add it to BREAKWATER_CORS_ORIGINS. A CDN must pass on Origin, and add no CORS headers.');
  }
  return ok(`pages on ${origin} may call it`);
}

async function checkFromHere(env: Env, instances?: number): Promise<Finding[]> {
  console.log('Checking the stores that the environment names, from this machine');
  const keys = await examine('Keys', NEW_KEYS, () => readKeys(readSettings(env)) && ok('both are sound'));
  const findings = [keys];
  const settings = await examine('Settings', MEND_SETTING, async () => {
    const stores = keys.status === 'ok' ? createServices(env) : connectStores(env);
    findings.push(...(await diagnose(stores, instances)));
    return ok('valid');
  });
  return [...findings, settings];
}
