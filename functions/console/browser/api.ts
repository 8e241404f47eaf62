import { BreakwaterError, type Client, createClient } from '../../../shared/client/client.ts';
import { refusal } from './kit/errors.ts';
import { session } from './session.ts';

const TRANSFER_TIMEOUT_MS = 60_000;

/** The app may be mounted under a prefix, which is then the folder of this page. */
const url = new URL('.', location.href).href;

/** For a read that is made again and again. A store that has frozen shows within seconds. */
export const POLLED = { attempts: 1, timeoutMs: 3000 };

/** The server names the features that are off in the page itself. */
export function isOn(feature: string): boolean {
  return !document.body.dataset.featuresOff?.split(',').includes(feature);
}

export const api: Client = createClient({ url, credential: () => session.key, attempts: 2, fetch: fetchSignedIn });

export function clientFor(credential: string): Client {
  return createClient({ url, credential, attempts: 2 });
}

/** For files, which the client does not carry. It gives a success, or a refusal with the code `expected`. */
export async function transfer(path: string, init: RequestInit, expected?: string): Promise<Response> {
  const headers = { ...init.headers, Authorization: `Bearer ${session.key}` };
  const signal = AbortSignal.timeout(TRANSFER_TIMEOUT_MS);
  const response = await fetchSignedIn(new URL(`.${path}`, url).href, { ...init, headers, signal }).catch((cause) => {
    throw new BreakwaterError({ code: 'no_reply', detail: 'No reply.', cause });
  });
  if (response.ok) return response;
  const unread = { code: 'unexpected_reply', detail: `The server answered ${response.status}.` };
  const copy = response.clone();
  const problem = { ...unread, ...(await copy.json().catch(() => ({}))) };
  if (problem.code === expected) return response;
  throw response.status >= 500 ? new BreakwaterError(problem) : refusal(problem);
}

async function fetchSignedIn(address: string, init: RequestInit): Promise<Response> {
  const { key } = session;
  const response = await fetch(address, init);
  if (response.status === 401 && key && key === session.key) session.end('That key no longer works.');
  return response;
}
