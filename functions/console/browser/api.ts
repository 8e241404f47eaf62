import { type Client, createClient, type KeyedOptions, type Result } from '../../../shared/client/client.ts';
import { newKey } from '../../../shared/client/requests.ts';
import { accepted, NO_REPLY } from './kit/errors.ts';
import { session } from './session.ts';

const TRANSFER_TIMEOUT_MS = 60_000;

/** The app may be mounted under a prefix, which is then the folder of this page. */
const url = new URL('.', location.href).href;

/** For a read that is made again and again. A store that has frozen shows within seconds. */
export const POLLED = { attempts: 1, timeoutMs: 3000 };

export const api: Client = createClient({ url, credential: () => session.key, attempts: 2, fetch: fetchSignedIn });

export function clientFor(credential: string): Client {
  return createClient({ url, credential, attempts: 2 });
}

const unansweredKeys = new Map<string, string>();

/** Sends a write under the same idempotency key until it has had an answer, so that trying again cannot double it. */
export async function once<Value>(
  request: unknown,
  send: (options: KeyedOptions) => Promise<Result<Value, string>>,
): Promise<Value> {
  const fingerprint = JSON.stringify(request);
  const idempotencyKey = unansweredKeys.get(fingerprint) ?? newKey();
  unansweredKeys.set(fingerprint, idempotencyKey);
  const answer = await send({ idempotencyKey });
  unansweredKeys.delete(fingerprint);
  return await accepted(answer);
}

/** For files, which the client does not carry. */
export function transfer(path: string, init: RequestInit & { headers: Record<string, string> }): Promise<Response> {
  const headers = { ...init.headers, Authorization: `Bearer ${session.key}` };
  const signal = AbortSignal.timeout(TRANSFER_TIMEOUT_MS);
  return fetchSignedIn(new URL(`.${path}`, url).href, { ...init, headers, signal }).catch((cause) => {
    throw new Error(NO_REPLY, { cause });
  });
}

async function fetchSignedIn(address: string, init: RequestInit): Promise<Response> {
  const { key } = session;
  const response = await fetch(address, init);
  if (response.status === 401 && key === session.key) session.end('That key no longer works.');
  return response;
}
