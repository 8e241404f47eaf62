import { type Context, type Handler, Hono } from 'hono';
import { TrieRouter } from 'hono/router/trie-router';
import type { Env } from '../shared/runtime/settings.ts';
import { defaultHeaders } from './http/default-headers.ts';
import { Problem, problemFor, sendProblem } from './http/problems.ts';
import { JSON_HEADERS, replier, requestIdFor } from './http/reply.ts';
import type { Route, Site } from './http/route.ts';
import type { Platform } from './platform.ts';
import { PRODUCT_PATH, productsFromMemory, readProduct, type Shortcut } from './routes/read-product.ts';
import { loadRoutes, SECTIONS } from './routes/sections.ts';
import { createServices, type Services } from './services.ts';
import { isTracing } from './tracing/is-tracing.ts';

export interface AppOptions {
  /** Runs once per instance, before Breakwater adds its routes: the place for your middleware, routes and caches. */
  setup?: (services: Services, app: Hono) => void;
}

export interface Instance {
  app: Hono;
  services: Services;
  /** Answers memory hits without the framework. Missing if that could skip something which `setup` added. */
  shortcut?: Shortcut;
  /** One run of the scheduled function. It rejects if a job failed, after all of them have had their turn. */
  scheduled(): Promise<void>;
}

// Paths that no request for a product can match: they start with a plain segment other than "v1".
const BESIDE_PRODUCTS = /^\/(?:(?!v1\/)[\w.-]+(?:\/|$)|$)/;

export function createInstance(env: Env, platform: Platform, { setup }: AppOptions = {}): Instance {
  const services = createServices(env, platform);
  let addedPaths: string[] = [];
  const app = createApp(services, {
    setup:
      setup &&
      ((_services, app) => {
        const before = app.routes.length;
        setup(services, app);
        addedPaths = app.routes.slice(before).map(({ path }) => path);
      }),
  });
  return {
    app,
    services,
    shortcut: addedPaths.every((path) => BESIDE_PRODUCTS.test(path)) ? productsFromMemory(services) : undefined,
    async scheduled() {
      const run = async (): Promise<void> => (await import('./scheduled/run-jobs.ts')).runScheduled(services);
      await (isTracing() ? (await import('./tracing/spans.ts')).traceScheduledRun(services.runtime, run) : run());
    },
  };
}

export function createApp(services: Services, { setup }: AppOptions = {}): Hono {
  const { runtime } = services;
  // The default router would first try to compile all the paths into one expression, at every cold start.
  const app = new Hono({ router: new TrieRouter() });
  if (setup !== undefined || runtime.settings.corsOrigins.length > 0) {
    app.use(defaultHeaders(runtime.settings.corsOrigins));
  }
  const reply = replier(services, app.routes.length);
  const site: Site = { services, reply, specs: async () => (await loadRoutes()).map(({ spec }) => spec) };

  app.notFound((c) =>
    sendProblem(new Problem(404, 'not_found', 'There is no such route. /docs lists them.'), c, reply),
  );
  // For the shop's own handlers. Hono's middleware refuses a request by throwing an error that holds the reply.
  app.onError((error, c) => ('getResponse' in error ? error.getResponse() : problemFor(error, c, runtime, reply)));
  setup?.(services, app);

  for (const path of new Set(SECTIONS.flatMap(({ paths }) => paths))) app.all(toHonoPath(path), handlerFor(path, site));
  return app;
}

/** Serves every method of a path. It answers its own errors, whichever `onError` the app around it has. */
function handlerFor(path: string, site: Site): Handler {
  const { services, reply } = site;
  let routes: Route[] | undefined;

  async function serve(c: Context): Promise<Response> {
    const method = c.req.method === 'HEAD' ? 'get' : c.req.method.toLowerCase();
    if (method === 'get' && path === PRODUCT_PATH) return readProduct(c, services, reply);
    // It promises to call no store, and `reply` may send the counters.
    if (method === 'get' && path === '/health') {
      return c.body('{"ok":true}', 200, {
        ...JSON_HEADERS,
        'X-Request-Id': requestIdFor(c.req.header('x-request-id')),
      });
    }
    routes ??= (await loadRoutes(SECTIONS.filter(({ paths }) => paths.includes(path)))).filter(
      ({ spec }) => spec.path === path,
    );
    const found = routes.find(({ spec }) => spec.method === method);
    if (found?.serve !== undefined) return found.serve(c, site);
    const Allow = routes.map(({ spec }) => spec.method.toUpperCase()).join(', ');
    if (method === 'options') return reply(c, 204, null, { Allow, 'Cache-Control': 'no-store' });
    throw new Problem(405, 'method_not_allowed', `This route takes ${Allow}.`, {}, { Allow });
  }

  const answer = (c: Context): Promise<Response> =>
    serve(c).catch((error: unknown) => problemFor(error, c, services.runtime, reply));
  const traced = async (c: Context): Promise<Response> =>
    (await import('./tracing/spans.ts')).traceRequest(c, path, services.runtime, answer);
  return (c) => (isTracing() ? traced(c) : answer(c));
}

function toHonoPath(template: string): string {
  return template.replace(/\{(\w+)\}/g, ':$1');
}
