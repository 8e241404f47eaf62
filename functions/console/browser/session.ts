import type { KeyHolder } from '../../../shared/client/client.ts';
import { STAFF_ROLES, type StaffRole } from '../../../shared/operations/roles.ts';

const STORED_AS = 'breakwater-console';

type SignedIn = KeyHolder & { key: string };

/** The key is kept for this tab only and sent as a header, so no other site can make the browser use it. */
export const session = {
  holder: JSON.parse(sessionStorage.getItem(STORED_AS) ?? 'null') as SignedIn | null,
  /** Called when a session starts or ends, with the reason if the operator did not ask for that. */
  onChange: (_reason?: string): void => {},

  get key(): string | undefined {
    return this.holder?.key;
  },

  /** Decides only what is shown. The API checks every call. */
  may(least: StaffRole): boolean {
    return STAFF_ROLES.slice(STAFF_ROLES.indexOf(least)).some((role) => role === this.holder?.role);
  },

  start(holder: SignedIn): void {
    this.holder = holder;
    sessionStorage.setItem(STORED_AS, JSON.stringify(holder));
    this.onChange();
  },

  end(reason?: string): void {
    this.holder = null;
    sessionStorage.removeItem(STORED_AS);
    this.onChange(reason);
  },
};
