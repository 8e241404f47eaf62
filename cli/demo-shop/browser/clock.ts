import { duration } from '../../../functions/console/browser/kit/format.ts';

/** Countdowns go by the server's clock, since the browser's may be wrong. */
let serverAheadMs = 0;

export function setClock(serverTime: string): void {
  serverAheadMs = Date.parse(serverTime) - Date.now();
}

export function msUntil(instant: string): number {
  return Date.parse(instant) - Date.now() - serverAheadMs;
}

export function countdown(instant: string): string {
  const ms = msUntil(instant);
  if (ms >= 3_600_000) return duration(ms);
  const seconds = Math.max(0, Math.ceil(ms / 1000));
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')}`;
}
