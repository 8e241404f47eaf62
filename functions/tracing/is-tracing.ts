/** Where every copy of @opentelemetry/api 1.x finds the SDK that the program has registered. */
const REGISTRY = Symbol.for('opentelemetry.js.api.1');

/** Asks without importing the library, which a shop that does not trace would pay for at every cold start. */
export function isTracing(): boolean {
  return (globalThis as { [REGISTRY]?: { trace?: unknown } })[REGISTRY]?.trace !== undefined;
}
