import type { Context } from 'hono';
import type { NamedKey } from '../../shared/cache/hot-keys.ts';
import type { RowErasure } from '../../shared/operations/erasure.ts';
import type { SettingTable } from '../../shared/runtime/setting-kinds.ts';
import type { Settings } from '../../shared/runtime/settings.ts';
import type { Stores } from '../../shared/stores.ts';
import type { Finding } from '../diagnostics/finding.ts';
import type { Trial } from '../diagnostics/trial.ts';
import type { Caller } from '../http/callers.ts';
import type { Permission } from '../http/permissions.ts';
import type { Reply } from '../http/reply.ts';
import type { FromMemory } from '../http/shortcut.ts';
import type { Services } from '../services.ts';
import type { FeatureName } from './features.ts';

/**
 * All that a feature adds to the app. Definitions load at every cold start, so they import the rest on first use.
 * `Files` are the route files from which the client takes its types.
 */
export interface Feature<Service = undefined, Files = object, Events = object> {
  /** The features that have to be on while this one is. */
  needs?: string[];
  /** `BREAKWATER_FEATURES_OFF` may not name it. */
  alwaysOn?: boolean;
  /** Checked when an instance starts. Code reads them with `settings.of`. */
  settings?: SettingTable;
  /** Runs as soon as those that it needs are there, also while it is off. It does no I/O, and gives `services.NAME`. */
  start?(services: Services): Service | undefined;
  /** Imports a large service, and gives the function that makes it. That is there before a route or a job of its runs. */
  load?(services: Services): Promise<() => Service>;
  routes?: RouteFiles<Files>;
  /** Shoppers' tokens that it issues itself. `identify` gives undefined for one that is not valid. */
  tokens?: {
    prefix: string;
    identify(c: Context, services: Services, permission: Permission, token: string): Promise<Caller | undefined>;
  };
  /** By path, the GETs that are served without loading their contracts. */
  eagerReads?: Record<string, (c: Context, services: Services, reply: Reply) => Response | Promise<Response>>;
  /** By the path before their id, the public GETs that memory can answer without the framework. */
  fromMemory?: Record<string, FromMemory>;
  /** What its SQL gives to `emit_event`, by name. A value is there only for its type, which is that of the data. */
  events?: Events;
  /** By the name that a `JobSignal` gives. */
  jobs?: Record<string, Job>;
  /** The cached keys that it is about to need, and how soon to ask again. */
  toWarm?(services: Services): Promise<{ keys: NamedKey[]; dueInMs: number | null }>;
  /** For Prometheus, by a name that may have labels. */
  gauges?(services: Services): Promise<Gauge[]>;
  /** Does the work that it gave to `platform.delegate`. */
  takeOver?(services: Services): Promise<void>;
  /** Ends the connections that it has beside the stores'. */
  close?(services: Services): Promise<void>;
  /** Findings for `breakwater doctor`. */
  check?(stores: Stores): Promise<Finding[]>;
  /** What would go wrong for it, and the remedy, if Redis evicted keys. With one, the doctor fails such a Redis. */
  evictionRisk?(settings: Settings): string | undefined;
  /** By family of Lua scripts. The doctor runs them on the shop's own Redis. */
  trials?: Record<string, Trial>;
  /** Its part in erasing a shopper from PostgreSQL. This and the next two also apply while the feature is off. */
  eraseRows?: RowErasure;
  /** Then removes what it has of them elsewhere. It is safe to repeat. */
  erase?(services: Services, erasure: Erasure): Promise<void>;
  /** SQL that deletes about `most` rows that are past their retention. What it returns adds up to their number. */
  prune?(most: number, settings: Settings): string;
}

export type NamedFeature = Feature<unknown> & { name: FeatureName };

/** A file loads when one of its paths is first asked for. It exports its routes, singly or in lists, and their `tag`. */
export interface RouteFiles<Files = object> {
  /** By file, as the build found them. */
  paths: Record<string, string[]>;
  load(file: string): Promise<Files>;
}

export interface Job {
  /**
   * Does a bounded amount of work, is safe to run twice at once, and returns figures for the report. If work is left,
   * now or for later, `dueInMs` among them says when to run it again. A step that may take over 25 s ends by `deadline`.
   */
  run(services: Services, deadline?: number): Promise<object>;
  /** Lower runs first, and the default is 0. The urgent go below it, and the slow above. */
  priority?: number;
}

export type Gauge = [name: string, value: number | undefined];

export interface Erasure {
  shopperId: string;
  leaderboards: 'remove' | 'keep';
}
