/** What a platform lends to the shared modules. `#host` has the defaults for the platform that the code runs on. */
export interface Host {
  /** Keeps work running after its request has been answered. The promise never rejects. */
  waitUntil?: (work: Promise<unknown>) => void;
  /** Where nothing runs after the reply: runs a call, and then waits for the work that it gave to `waitUntil`. */
  complete?: <T>(call: () => Promise<T>) => Promise<T>;
  /** Set on Workers, where a socket cannot outlive the request that opened it. */
  closesSockets?: boolean;
  /** Set on Lambda, where no timer runs between calls. */
  freezes?: boolean;
  now?: () => number;
  writeLog?: (line: string) => void;
}
