import { Fault } from '../runtime/fault.ts';
import { createSigner, type Signer } from '../runtime/signer.ts';

export interface Limits {
  /** How many visitors may be inside at once. */
  maxActive: number;
  /** How many may come in each second. */
  admitPerSecond: number;
}

export interface RoomOptions extends Limits {
  /** Signs the cookies: 16 characters or more. Give `[new, old]` to rotate it. */
  secret: string | string[];
  /** A visitor who is silent for this long gives up their place inside: 300 by default. */
  sessionSeconds?: number;
  /** Nobody comes in before this, and those who came early are put in a random order. */
  opensAt?: Date | string | number;
  /** Keeps it apart from other rooms on the same Redis or site. */
  name?: string;
}

/** What an operator has put in place of the deployed options. */
export interface Controls extends Partial<Limits> {
  /** Nobody else comes in. Those inside stay. */
  isShut?: boolean;
}

export interface Terms extends Limits {
  name: string;
  signer: Signer;
  sessionMs: number;
  opensAt: number;
}

const RANGES = { maxActive: [1, 1e6], admitPerSecond: [0.01, 10_000], sessionSeconds: [1, 86_400] } as const;

function refuse(option: string, rule: string): never {
  throw new Fault('invalid_input', `The waiting room's ${option} must be ${rule}.`);
}

function checkNumber(option: keyof typeof RANGES, value: unknown): void {
  const [min, max] = RANGES[option];
  if (!(typeof value === 'number' && value >= min && value <= max)) refuse(option, `a number from ${min} to ${max}`);
}

export function checkControls({ maxActive, admitPerSecond, isShut }: Controls): Controls {
  if (maxActive !== undefined) checkNumber('maxActive', maxActive);
  if (admitPerSecond !== undefined) checkNumber('admitPerSecond', admitPerSecond);
  if (isShut !== undefined && typeof isShut !== 'boolean') refuse('isShut', 'true or false');
  return { maxActive, admitPerSecond, isShut };
}

export function checkName(name = 'default'): string {
  return /^[\w-]{1,64}$/.test(name) ? name : refuse('name', '1 to 64 letters, digits, "_" or "-"');
}

export function termsOf(options: RoomOptions): Terms {
  const { maxActive, admitPerSecond, sessionSeconds = 300 } = options;
  checkNumber('maxActive', maxActive);
  checkNumber('admitPerSecond', admitPerSecond);
  checkNumber('sessionSeconds', sessionSeconds);
  const secrets = [options.secret].flat();
  if (secrets.length === 0 || !secrets.every((one) => one?.length >= 16)) refuse('secret', '16 characters or more');
  const opensAt = new Date(options.opensAt ?? 0).getTime();
  // Without a zone, each machine would read the time in its own.
  const lacksZone = typeof options.opensAt === 'string' && !/:.*(Z|GMT|[+-]\d\d:?\d\d)$/.test(options.opensAt);
  if (Number.isNaN(opensAt) || lacksZone) refuse('opensAt', 'a time with its zone, such as 2030-05-01T09:00:00Z');
  const sessionMs = Math.round(1000 * sessionSeconds);
  const signer = createSigner(secrets);
  return { name: checkName(options.name), signer, maxActive, admitPerSecond, sessionMs, opensAt };
}
