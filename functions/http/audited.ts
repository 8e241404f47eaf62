import type { AsyncLocalStorage } from 'node:async_hooks';
import { type Action, auditComment, entryWriter } from '../../shared/operations/audit-log.ts';
import type { Batcher } from '../../shared/runtime/batcher.ts';
import type { Stores } from '../../shared/stores.ts';
import type { Caller } from './callers.ts';
import type { RouteSpec } from './contract.ts';

interface Scope {
  /** Cleared when the handler ends, since the background work that it started is not the actor's. */
  comment: string | undefined;
}

let scopes: AsyncLocalStorage<Scope> | undefined;
const writers = new WeakMap<Stores, Batcher<Action, Action>>();

/** Every write under /v1/admin is logged, and so are the cancellations and refunds that people make. */
export function isAudited({ method, access, staff, audit }: RouteSpec, { role }: Caller, query: unknown): boolean {
  if (method === 'get' || audit === false || (query as { dryRun?: boolean } | undefined)?.dryRun) return false;
  return access === 'admin' || (staff !== undefined && (role === 'support' || role === 'admin'));
}

/**
 * Runs a handler with its statements marked, so that triggers log each change in the transaction that makes it.
 * A success that no trigger saw, such as a change in Redis, is logged afterwards.
 */
export async function audited(stores: Stores, action: Action, handle: () => Promise<Response>): Promise<Response> {
  const { runtime } = stores;
  // Imported here, since a bundler would move a static import into every cold start.
  const hooks = await import('node:async_hooks');
  scopes ??= new hooks.AsyncLocalStorage();
  runtime.auditComment = () => scopes?.getStore()?.comment;

  const scope: Scope = { comment: auditComment(action) };
  const response = await scopes.run(scope, handle).finally(() => {
    scope.comment = undefined;
  });
  if (response.ok && !response.headers.has('Idempotent-Replayed')) {
    const writer = writers.get(stores) ?? entryWriter(stores);
    writers.set(stores, writer);
    // The change has been made, so its caller must hear so even if PostgreSQL is away.
    await writer.add(action).catch((error: unknown) => runtime.logFault(error, { unlogged: action }));
  }
  return response;
}

/** The target of `/v1/admin/sales/{id}/pause` is `sales/` and the id: the path, as far as its last parameter. */
export function actionOf({ method, path, audit }: RouteSpec, params: Record<string, string>, actor: string): Action {
  const template = audit ? audit.target : path.replace(/^\/v1\/(admin\/)?|(?<=\})[^{]*$/g, '');
  const target = template.replace(/\{(\w+)\}/g, (_match, name: string) => params[name] ?? '');
  return { id: crypto.randomUUID(), actor, action: `${method.toUpperCase()} ${path}`, target };
}
