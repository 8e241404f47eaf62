import type * as z from 'zod';

export const ROLES = ['viewer', 'support', 'server', 'admin'] as const;
export type Role = (typeof ROLES)[number];

/** The roles of people, each of which may do all that the one before may. */
export const STAFF_ROLES = ['viewer', 'support', 'admin'] as const;
export type StaffRole = (typeof STAFF_ROLES)[number];

/** Who holds a key. The audit log shows the name. */
export type KeyHolder = z.infer<typeof import('./operations-schema.ts').KeyHolder>;

/** Starts every named key, so that no token or key of the settings is ever looked up as one. */
export const NAMED_KEY_PREFIX = 'bwk_';
