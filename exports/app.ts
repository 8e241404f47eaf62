// `breakwater`: the app for a host of your own, and the libraries. To deploy, use breakwater/worker, /lambda or /node.
export { type AppOptions, createApp, createInstance, type Instance } from '../functions/app.ts';
export type { Platform } from '../functions/platform.ts';
export { createServices, type Services } from '../functions/services.ts';
export { migrate, pendingMigrations } from '../shared/schema/migrate.ts';
export * from './cache.ts';
export * from './locks.ts';
