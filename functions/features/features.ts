import { Fault } from '../../shared/runtime/fault.ts';
import { refuseSetting, SETTINGS, type Settings } from '../../shared/runtime/settings.ts';
import { caches } from './caches/feature.ts';
import { catalog } from './catalog/feature.ts';
import { operatorConsole } from './console/feature.ts';
import { drops } from './drops/feature.ts';
import type { NamedFeature } from './feature.ts';
import { locks } from './locks/feature.ts';
import { operations } from './operations/feature.ts';
import { payments } from './payments/feature.ts';
import { queue } from './queue/feature.ts';
import { sales } from './sales/feature.ts';
import { sessions } from './sessions/feature.ts';
import { storefront } from './storefront/feature.ts';
import { webhooks } from './webhooks/feature.ts';

/**
 * In the order in which they start and erase, which is also that of the API reference. `sales` takes an erasure's
 * locks, and `webhooks` clears the events that it causes, so the others that keep shoppers' rows lie between them.
 */
export const FEATURES = {
  catalog,
  sales,
  queue,
  payments,
  drops,
  locks,
  sessions,
  storefront,
  webhooks,
  console: operatorConsole,
  caches,
  operations,
};

export type FeatureName = keyof typeof FEATURES;

export const ALL_FEATURES = Object.entries(FEATURES).map(([name, feature]) => ({ ...feature, name }) as NamedFeature);

/** The core's settings, and then each feature's. */
export const ALL_SETTINGS = [SETTINGS, ...ALL_FEATURES.map(({ settings = {} }) => settings)].flatMap((table) =>
  Object.values(table),
);

type EventsIn<Data> = { [Type in keyof Data]: { type: Type; timestamp: string; data: Data[Type] } }[keyof Data];

export type FeatureEvent = {
  [Name in FeatureName]: EventsIn<NonNullable<(typeof FEATURES)[Name]['events']>>;
}[FeatureName];

/** Also those of features that are off. The ones about a whole sale come last, as in the docs. */
export const EVENT_TYPES = ALL_FEATURES.flatMap(
  ({ events = {} }) => Object.keys(events) as FeatureEvent['type'][],
).sort((a, b) => Number(a.startsWith('sale.')) - Number(b.startsWith('sale.')));

/** Throws `misconfigured` if `BREAKWATER_FEATURES_OFF` cannot be followed. */
export function featuresOn({ featuresOff }: Settings): NamedFeature[] {
  const optional: string[] = ALL_FEATURES.filter(({ alwaysOn }) => !alwaysOn).map(({ name }) => name);
  if (!featuresOff.every((name) => optional.includes(name))) {
    refuseSetting('featuresOff', `some of ${optional.join(', ')}, with commas between`);
  }
  const on = ALL_FEATURES.filter(({ name }) => !featuresOff.includes(name));
  for (const off of featuresOff) {
    const users = on.filter(({ needs }) => needs?.includes(off)).map(({ name }) => name);
    if (users.length === 0) continue;
    throw new Fault(
      'misconfigured',
      `BREAKWATER_FEATURES_OFF has ${off}, so it must also have ${users.join(' and ')}.`,
    );
  }
  return on;
}
