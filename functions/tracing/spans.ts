import {
  context,
  createTraceState,
  isSpanContextValid,
  propagation,
  type Span,
  SpanKind,
  type SpanOptions,
  SpanStatusCode,
  type Context as TraceContext,
  trace,
} from '@opentelemetry/api';
import type { Context } from 'hono';
import { Fault } from '../../shared/runtime/fault.ts';
import type { Runtime, TraceCall } from '../../shared/runtime/runtime.ts';
import { prefixOf } from '../http/prefix.ts';

const TRACER = 'breakwater';
const TRACEPARENT = /^00-([\da-f]{32})-([\da-f]{16})-([\da-f]{2})$/;

/** The span has the route's template and not the path, which may name a shopper. */
export function traceRequest(
  c: Context,
  template: string,
  runtime: Runtime,
  answer: (c: Context) => Promise<Response>,
): Promise<Response> {
  runtime.traceCall = traceCall;
  const route = prefixOf(c) + template;
  const options = { kind: SpanKind.SERVER, attributes: { 'http.request.method': c.req.method, 'http.route': route } };
  return trace.getTracer(TRACER).startActiveSpan(`${c.req.method} ${route}`, options, parentOf(c), async (span) => {
    try {
      const response = await answer(c);
      span.setAttributes({
        'http.response.status_code': response.status,
        'breakwater.request_id': response.headers.get('X-Request-Id') ?? undefined,
        'breakwater.cache_status': response.headers.get('Cache-Status') ?? undefined,
      });
      if (response.status >= 500) markFailed(span, c.error);
      return response;
    } finally {
      span.end();
    }
  });
}

export function traceScheduledRun(runtime: Runtime, run: () => Promise<void>): Promise<void> {
  runtime.traceCall = traceCall;
  return inSpan('scheduled run', {}, run);
}

const traceCall: TraceCall = (name, attributes, call) => inSpan(name, { kind: SpanKind.CLIENT, attributes }, call);

function inSpan<T>(name: string, options: SpanOptions, work: () => Promise<T>): Promise<T> {
  return trace.getTracer(TRACER).startActiveSpan(name, options, async (span) => {
    try {
      return await work();
    } catch (error) {
      markFailed(span, error);
      throw error;
    } finally {
      span.end();
    }
  });
}

/** The span that the shop's instrumentation has opened, else the one that its propagator finds, else `traceparent`. */
function parentOf(c: Context): TraceContext {
  const active = context.active();
  if (trace.getSpan(active) !== undefined) return active;
  const extracted = propagation.extract(active, c.req.header());
  if (trace.getSpan(extracted) !== undefined) return extracted;
  const [, traceId = '', spanId = '', flags = ''] = TRACEPARENT.exec(c.req.header('traceparent') ?? '') ?? [];
  const traceState = createTraceState(c.req.header('tracestate'));
  const parent = { traceId, spanId, traceFlags: Number.parseInt(flags, 16), traceState, isRemote: true };
  return isSpanContextValid(parent) ? trace.setSpanContext(extracted, parent) : extracted;
}

/** Only a fault's message is sure to hold no data. */
function markFailed(span: Span, error: unknown): void {
  const fault = error instanceof Fault ? error : undefined;
  span.setAttribute('error.type', fault?.code ?? 'internal_error');
  span.setStatus({ code: SpanStatusCode.ERROR, message: fault?.message });
}
