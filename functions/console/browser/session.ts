import type { KeyHolder } from '../../../shared/client/client.ts';
import { STAFF_ROLES, type StaffRole } from '../../../shared/operations/roles.ts';

const STORED_AS = 'breakwater-console';

type SignedIn = KeyHolder & { key: string };

/** The key is kept for this tab only and sent as a header, so no other site can make the browser use it. */
class Session {
  /** Called when a session starts or ends, with the reason if the operator did not ask for that. */
  onChange: (reason?: string) => void = () => {};
  #current: SignedIn | null = JSON.parse(sessionStorage.getItem(STORED_AS) ?? 'null');

  get key(): string | undefined {
    return this.#current?.key;
  }

  get holder(): KeyHolder | null {
    return this.#current;
  }

  /** Decides only what is shown. The API checks every call. */
  may(least: StaffRole): boolean {
    return this.#current !== null && isAtLeast(least, this.#current);
  }

  start(current: SignedIn): void {
    this.#current = current;
    sessionStorage.setItem(STORED_AS, JSON.stringify(current));
    this.onChange();
  }

  end(reason?: string): void {
    if (this.#current === null) return;
    this.#current = null;
    sessionStorage.removeItem(STORED_AS);
    this.onChange(reason);
  }
}

export const session = new Session();

export function isAtLeast(least: StaffRole, { role }: KeyHolder): boolean {
  return role !== 'server' && STAFF_ROLES.indexOf(role) >= STAFF_ROLES.indexOf(least);
}
