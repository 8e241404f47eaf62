import * as z from 'zod';
import { type Busy, LOCK_LIMITS, LOCK_MODES, type LockNames } from '../../../../shared/locks/leases.ts';
import { Name } from '../../../../shared/runtime/fields.ts';
import { type Route, route } from '../../../http/route.ts';

/** Under the 30 s that Lambda and most proxies give a request. */
const MAX_WAIT_MS = 25_000;

export const tag = 'Locks';
const params = z.object({ name: Name });

const Mode = z.enum(LOCK_MODES);
const FencingToken = z.string().meta({ description: 'A decimal number that rises with each new holder of the name.' });

const Lease = z.strictObject({
  owner: Name.meta({ description: 'Who holds the lock. A second lease of the same owner re-enters it.' }),
  leaseId: Name.meta({ description: 'New for each acquire, and the same on each retry of it.' }),
});
const Renewal = Lease.extend({ ttlMs: z.int().min(LOCK_LIMITS.minTtlMs).max(LOCK_LIMITS.maxTtlMs) });
const AcquireRequest = Renewal.extend({
  waitMs: z.int().min(0).max(MAX_WAIT_MS).optional().meta({ description: '0, the default, tries once.' }),
  mode: Mode.optional(),
  permits: z.int().min(1).max(LOCK_LIMITS.maxLeases).optional().meta({ description: 'For a semaphore.' }),
  nested: z.boolean().optional().meta({ description: 'Set it when the owner holds another lock.' }),
});
const Names = z.array(Name).min(1).max(LOCK_LIMITS.maxNames);

const Grant = z.object({
  fencingToken: FencingToken,
  fencingTokens: z.record(z.string(), FencingToken).meta({ description: 'By name.' }),
  ttlMs: z.int(),
  waitedMs: z
    .int()
    .meta({ description: 'The lease lasts at least `waitedMs + ttlMs` from when the request was sent.' }),
});

const Status = z.object({
  leases: z.array(Lease.extend({ mode: Mode, fencingToken: FencingToken, ttlMs: z.int() })),
  waiters: z.array(Lease.extend({ mode: Mode, waitedMs: z.int() })),
});

const lock_busy = [
  409,
  'The lock was not granted. `reason` says why, and `remainingMs` when its leases run out.',
] as const;
const lock_lost = [409, 'The lease ran out or was released. Acquire the lock again with a new leaseId.'] as const;
const caller_gone = [499, 'The caller closed the connection while it waited, so only a proxy sees this.'] as const;

const BUSY_DETAILS: Record<Busy['reason'], string> = {
  held: 'Others hold the lock, or were waiting for it first.',
  upgrade: 'This owner holds the lock in another mode, and must release that lease first.',
  full: `A lock has ${LOCK_LIMITS.maxWaiters} waiters and ${LOCK_LIMITS.maxLeases} leases at most.`,
};

/** Acquire, renew and release: for the name in the path, or for the names in the body. */
function leaseRoutes(form: 'one' | 'several'): Route[] {
  const one = form === 'one';
  const subject = one ? 'a lock' : 'several locks together';
  const common = { method: 'post', access: 'server', params: one ? params : undefined } as const;
  const names: Record<never, never> = one ? {} : { names: Names };
  const namesIn = (call: { params: unknown; body: unknown }): LockNames =>
    one ? (call.params as { name: string }).name : (call.body as { names: string[] }).names;

  const acquire = route(
    {
      ...common,
      path: one ? '/v1/locks/{name}/acquire' : '/v1/lock-sets/acquire',
      summary: `Acquire ${subject}`,
      body: AcquireRequest.extend(names),
      replies: { 200: Grant },
      problems: { lock_busy, lock_lost, caller_gone },
    },
    async (call) => {
      // A caller that hangs up stops polling, and so loses its place unless it repeats the request.
      const { signal } = call.c.req.raw;
      const result = await call.services.locks.acquire(namesIn(call), call.body, signal).catch((error: unknown) => {
        if (!signal.aborted) throw error;
      });
      if (result === undefined) return call.refuse('caller_gone');
      if (result.outcome === 'lost') return call.refuse('lock_lost');
      const { outcome: _, ...fields } = result;
      return result.outcome === 'busy'
        ? call.refuse('lock_busy', BUSY_DETAILS[result.reason], fields)
        : call.json(200, fields);
    },
  );

  const renew = route(
    {
      ...common,
      path: one ? '/v1/locks/{name}/renew' : '/v1/lock-sets/renew',
      summary: `Renew the lease on ${subject}`,
      body: Renewal.extend(names),
      replies: { 200: z.object({ ttlMs: z.int() }) },
      problems: { lock_lost },
    },
    async (call) => {
      const result = await call.services.locks.renew(namesIn(call), call.body);
      return result.outcome === 'lost' ? call.refuse('lock_lost') : { ttlMs: result.ttlMs };
    },
  );

  const release = route(
    {
      ...common,
      path: one ? '/v1/locks/{name}/release' : '/v1/lock-sets/release',
      summary: `Release ${subject}`,
      description:
        "`released` is false if the lease was not this owner's or had run out. A repeat gets the same answer.",
      body: Lease.extend(names),
      replies: { 200: z.object({ released: z.boolean() }) },
    },
    (call) => call.services.locks.release(namesIn(call), call.body),
  );

  return [acquire, renew, release];
}

export const status = route(
  {
    method: 'get',
    path: '/v1/locks/{name}',
    summary: "A lock's holders and waiters",
    access: 'server',
    params,
    replies: { 200: Status },
  },
  ({ services, params }) => services.locks.status(params.name),
);

export const forceRelease = route(
  {
    method: 'delete',
    path: '/v1/admin/locks/{name}',
    summary: 'Release a lock by force',
    description: 'Ends every lease. The holders learn of it at their next renewal, and the waiters keep their places.',
    access: 'admin',
    params,
    replies: { 204: null },
  },
  ({ services, params }) => services.locks.forceRelease(params.name),
);

export const lockRoutes = [...leaseRoutes('one'), ...leaseRoutes('several')];
