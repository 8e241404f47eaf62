import type { Entry } from '../../queue/entry-schema.ts';
import type { Line } from '../../sales/reservation-schema.ts';
import { Kept } from './browser.ts';
import { codeOf, Shopper, type ShopperOptions } from './shopper.ts';
import type { Action, DropState, Facts, HoldStage, SaleState } from './state.ts';
import { type LocalFacts, Watcher } from './watcher.ts';

/** A refusal that the next attempt would meet too. Any other is shown for a moment only. */
const LASTING = ['not_eligible', 'identity_used', 'address_limit', 'too_many_holds'];
const PROBLEM_MS = 8000;
const JUST_BACK_MS = 120_000;

export type DropOptions = ShopperOptions;

/** An action does nothing unless `actions` lists it and no other is running. It never rejects: see `problem`. */
export interface Drop {
  /** Calls the listener at once and after each change. It polls only while it has a listener. */
  subscribe(listener: (state: DropState) => void): () => void;
  /** The same object until something changes. */
  getState(): DropState;
  /** The server's clock, for countdowns. */
  nowMs(): number;
  enter(lines: Line[]): Promise<void>;
  reserve(lines: Line[]): Promise<void>;
  change(lines: Line[]): Promise<void>;
  email(address: string | null): Promise<void>;
  leave(): Promise<void>;
  cancel(): Promise<void>;
  /** Gives the address to send the shopper to. */
  pay(): Promise<string | undefined>;
}

/** One shopper's whole state in one sale, kept fresh, with the actions that are open to them. */
export function watchDrop(options: DropOptions): Drop {
  const name = `breakwater ${options.url.replace(/\/$/, '')} ${options.saleId}`;
  const shopper = new Shopper(name, options);
  const listeners = new Set<(state: DropState) => void>();
  const submitted = new Kept('localStorage', `${name} submitted`);
  const { reservationId } = options;
  if (reservationId && !submitted.get()?.endsWith(reservationId)) submitted.set(`${Date.now()} ${reservationId}`);
  let busy: Action | undefined;
  let problem: Facts['problem'];
  let hasPrepared = false;

  const watcher = new Watcher(name, shopper, localFacts, onChange);

  function localFacts(): LocalFacts {
    const [backAtMs, submittedId] = submitted.get()?.split(' ') ?? [];
    return { busy, problem, submittedId, isJustBack: Date.now() - Number(backAtMs) < JUST_BACK_MS };
  }

  function onChange(state: DropState): void {
    if (problem?.phase !== state.phase) problem = undefined;
    if (!hasPrepared && state.actions.includes('enter') && state.sale?.queue?.challenge === 'proof_of_work') {
      hasPrepared = true;
      shopper.prepare().catch(() => {});
    }
    for (const listener of listeners) {
      try {
        listener(state);
      } catch (error) {
        console.error(error);
      }
    }
  }

  async function dismiss(outdated: typeof problem): Promise<void> {
    if (problem !== outdated) return;
    problem = undefined;
    await watcher.update();
  }

  /** A reply or a refusal may be lost or out of date, so the shopper is told only what is read afterwards. */
  async function act(action: Action, run: (state: SaleState) => Promise<Entry | undefined>): Promise<void> {
    const before = watcher.state;
    if (busy || !before.actions.includes(action)) return;
    [busy, problem] = [action, undefined];
    void watcher.update();
    let code: string | undefined;
    const entry = await run(before as SaleState).catch((error: unknown) => {
      code = codeOf(error);
    });
    if (entry?.state === 'waiting') await watcher.learnEntry(entry);
    else await watcher.poll({ own: true, sale: action !== 'pay' || code !== undefined });
    busy = undefined;
    // It belongs to the phase that it was met in, and goes if the facts have moved on.
    const met = code === undefined ? undefined : { code, phase: before.phase };
    problem = met;
    if (met && !LASTING.includes(met.code)) setTimeout(dismiss, PROBLEM_MS, met);
    await watcher.update();
  }

  const holdOf = (state: SaleState): string => (state as HoldStage).hold.id;

  return {
    subscribe(listener) {
      if (listeners.size === 0) watcher.start();
      listeners.add(listener);
      listener(watcher.state);
      return () => {
        if (listeners.delete(listener) && listeners.size === 0) watcher.stop();
      };
    },
    getState: () => watcher.state,
    nowMs: () => watcher.readings.nowMs(),
    enter: (lines) => act('enter', ({ sale }) => shopper.enter(lines, sale.queue?.challenge !== 'none')),
    reserve: (lines) => act('reserve', () => shopper.reserve(lines)),
    change: (lines) => act('change', () => shopper.change(lines)),
    email: (address) => act('email', () => shopper.email(address)),
    leave: () => act('leave', () => shopper.leave()),
    cancel: () => act('cancel', (state) => shopper.cancel(holdOf(state))),
    async pay() {
      let url: string | undefined;
      await act('pay', async (state) => {
        url = await shopper.paymentUrl(holdOf(state), state.sale);
      });
      return url;
    },
  };
}
