import { html } from 'hono/html';
import type { RouteSpec } from '../../http/contract.ts';
import { COMMON_PROBLEMS } from '../../http/problems.ts';
import { type Content, type Endpoint, exampleRequest, type Operation, type Schemas } from './example.ts';
import { type Html, prose, renderField, renderSchema } from './schemas.ts';

type CommonCode = keyof typeof COMMON_PROBLEMS;

const METHOD_TONES: Record<string, string> = { get: 'info', post: 'good', delete: 'bad' };

/** The anchor is on the folded part, since a browser unfolds what a link leads into. */
export function renderOperation(endpoint: Endpoint, schemas: Schemas): Html {
  const { spec, operation } = endpoint;
  const { method, path } = spec;
  const { summary, description, security, parameters = [], requestBody, responses } = operation;
  const anchor = [method, ...(path.match(/\w+/g) ?? [])].join('-');
  const fields = parameters.map((one) => renderField(one.name, one.schema, [one.in, one.required && 'required']));
  const example = exampleRequest(endpoint, schemas);
  const replies = Object.entries(responses).filter(([status]) => status !== 'default');
  const common = commonProblemsOf(spec).map(
    (code, index) => html`${index > 0 && ', '}${COMMON_PROBLEMS[code][0]} <a href="#${code}"><code>${code}</code></a>`,
  );
  return html`<details class="card">
    <summary class="row">
      <b class="method ${METHOD_TONES[method] ?? 'warn'}">${method}</b><code>${path}</code><span class="muted end">${summary}</span>
      <a href="#${anchor}" aria-label="Link to this route">#</a>
    </summary>
    <div id="${anchor}">
      ${description && html`<p>${prose(description)}</p>`}
      ${example && html`<h3>Example, after <a href="#Examples">the set-up</a></h3><pre class="well"><code>${example}</code></pre>`}
      <h3>Credential</h3><p>${security.flatMap(Object.keys).join(' or ') || 'None'}</p>
      ${fields.length > 0 && html`<h3>Parameters</h3><ul class="fields">${fields}</ul>`}
      ${requestBody && html`<h3>Body</h3>${renderContent(requestBody.content)}`}
      <h3>Replies</h3><dl class="facts">${replies.map(renderReply)}</dl>
      <h3>Common errors</h3><p class="muted">${common}</p>
    </div>
  </details>`;
}

export function statusBadge(status: number): Html {
  return html`<span class="badge ${status < 400 ? 'good' : status < 500 ? 'warn' : 'bad'}">${status}</span>`;
}

/** Those that follow from what the route takes and from who may call it. */
function commonProblemsOf({ access, limit, params, query, headers, body, rawBody }: RouteSpec): CommonCode[] {
  const takesInput = Boolean(params ?? query ?? headers ?? body);
  const isOpenToShoppers = access === 'public' || access.startsWith('shopper');
  const usesStores = takesInput || access !== 'public' || limit !== 'none';
  const applies: [CommonCode, boolean][] = [
    ['invalid_request', takesInput],
    ['unauthorized', access !== 'public'],
    ['forbidden', access !== 'public'],
    ['body_too_large', Boolean(body ?? rawBody)],
    ['unsupported_media_type', Boolean(body)],
    ['invalid_input', Boolean(body)],
    ['rate_limited', isOpenToShoppers && limit !== 'none'],
    ['store_unavailable', usesStores],
    ['overloaded', usesStores],
    ['misconfigured', true],
  ];
  return applies.filter(([, isPossible]) => isPossible).map(([code]) => code);
}

function renderReply([status, { description, content }]: [string, Operation['responses'][string]]): Html {
  const isSuccess = Number(status) < 400;
  const meanings = description.split('\n\n').map((meaning) => html`<p>${prose(meaning)}</p>`);
  return html`<dt>${statusBadge(Number(status))}</dt><dd>${isSuccess && content ? renderContent(content) : meanings}</dd>`;
}

function renderContent(content: Content): Html {
  return html`${Object.entries(content).map(([type, { schema }]) =>
    type === 'application/json' && schema.type !== 'string' ? renderSchema(schema) : html`<p class="muted">${type}</p>`,
  )}`;
}
