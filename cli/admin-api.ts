import { DataDir } from './dev/data-dir.ts';
import { Failure, UsageFailure } from './failure.ts';
import type { Flags } from './flags.ts';

const TIMEOUT_MS = 60_000;

export const TARGET_HELP = `  --url URL         the deployment (BREAKWATER_URL, else the running "breakwater dev")
  --data-dir DIR    where that "breakwater dev" keeps its keys (.breakwater)

A deployment's admin key is read from BREAKWATER_ADMIN_KEY.`;

interface Target {
  url: string;
  keys: string | undefined;
}

/** The deployment that the flags or the environment name, or else the local one. */
export function targetIn(flags: Flags): Target {
  const local = new DataDir(flags.text('data-dir')).running();
  const named = flags.text('url') ?? (process.env.BREAKWATER_URL || local?.urls[0]) ?? 'http://127.0.0.1:8787';
  const url = named.replace(/\/+$/, '');
  if (!/^https?:\/\//.test(url) || !URL.canParse(url)) {
    throw new UsageFailure(`"${url}" is not an address. Give one like https://api.shop.example.`);
  }
  return { url, keys: (local?.urls.includes(url) ? local.env : process.env).BREAKWATER_ADMIN_KEY };
}

export function connectAdminApi({ url, keys }: Target): AdminApi {
  if (!keys) throw new Failure(`No admin key for ${url}. Set BREAKWATER_ADMIN_KEY, or start "breakwater dev" here.`);
  return new AdminApi(url, keys);
}

export class AdminApi {
  readonly url: string;
  readonly headers: Record<string, string>;

  /** `keys` is the setting's value, which holds two keys during a rotation. */
  constructor(url: string, keys: string) {
    this.url = url;
    this.headers = { authorization: `Bearer ${keys.split(',')[0]?.trim()}` };
  }

  async send(path: string, init: RequestInit & { headers?: Record<string, string> } = {}): Promise<Response> {
    const headers = { ...this.headers, ...init.headers };
    return fetch(this.url + path, { signal: AbortSignal.timeout(TIMEOUT_MS), ...init, headers }).catch((error) => {
      throw new Failure(`${this.url} did not answer: ${error.cause?.code ?? error.cause?.message ?? error.message}`);
    });
  }

  /** JSON in and out. Any reply but a success is a failure. */
  async call<Reply>(method: string, path: string, body?: unknown): Promise<Reply> {
    const headers: Record<string, string> = body === undefined ? {} : { 'content-type': 'application/json' };
    const response = await this.send(path, { method, headers, body: JSON.stringify(body) });
    if (!response.ok) throw new Failure(`${method} ${path} was refused: ${await describeRefusal(response)}`);
    if (response.status === 204) return undefined as Reply;
    return readJson(response);
  }
}

export async function readJson<Reply>(response: Response): Promise<Reply> {
  return (await response.json().catch(() => {
    throw new Failure(`${response.url} does not answer like Breakwater: it gave no JSON.`);
  })) as Reply;
}

export async function describeRefusal(response: Response): Promise<string> {
  const problem = (await response.json().catch(() => null)) as { code?: string; detail?: string } | null;
  return `${response.status} ${problem?.code ?? response.statusText}. ${problem?.detail ?? ''}`.trim();
}
