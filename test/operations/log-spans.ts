// Registers an SDK as a shop would, with each finished span written to the log.
import { context, trace } from '@opentelemetry/api';
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import { BasicTracerProvider } from '@opentelemetry/sdk-trace-base';

const logger = { onStart() {}, onEnd: (span) => console.error(`${span.spanContext().traceId} ${span.name}`) };
trace.setGlobalTracerProvider(new BasicTracerProvider({ spanProcessors: [logger] }));
context.setGlobalContextManager(new AsyncLocalStorageContextManager());
