import { html } from 'hono/html';
import { openApiDocument } from '../../http/openapi.ts';
import { COMMON_PROBLEMS } from '../../http/problems.ts';
import type { RouteSpec } from '../../http/route.ts';
import type { Operation } from './example.ts';
import { renderOperation, statusBadge } from './operation.ts';
import { type Html, prose, renderSchema, type Schema } from './schemas.ts';
import { SETUP } from './setup.ts';

interface OpenApi {
  info: { description: string };
  paths: Record<string, Record<string, Operation>>;
  components: { schemas: Record<string, Schema>; securitySchemes: Record<string, { description: string }> };
}

/** The OpenAPI document as one page. It needs no script, so a link to `#sold_out` works in anything. */
export async function renderReference(specs: RouteSpec[]): Promise<string> {
  const { info, paths, components } = openApiDocument(specs) as OpenApi;
  const sections = new Map<string, Html[]>([['Credentials', [renderCredentials(components.securitySchemes)]]]);
  sections.set('Examples', [renderSetup()]);
  for (const spec of specs) {
    const operation = paths[spec.path]?.[spec.method];
    if (!spec.tag || !operation) continue;
    sections.set(spec.tag, [
      ...(sections.get(spec.tag) ?? []),
      renderOperation({ spec, operation }, components.schemas),
    ]);
  }
  sections.set('Problems', [renderProblems(specs)]);
  sections.set('Schemas', Object.entries(components.schemas).map(renderNamedSchema));

  const page = await html`<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <title>Breakwater API</title>
  <link rel="icon" href="assets/icon.svg">
  <link rel="stylesheet" href="assets/reference.css">
</head>
<body>
  <header class="row masthead">
    <a class="row brand" href="docs"><img src="assets/icon.svg" alt="" width="24">Breakwater</a>
    <nav class="row end"><a href="openapi.json">openapi.json</a><a href="console">Console</a></nav>
  </header>
  <div class="reference">
    <nav class="row" aria-label="Sections">${[...sections.keys()].map((name) => html`<a class="muted" href="#${anchorOf(name)}">${name}</a>`)}</nav>
    <main>
      <div><h1>API reference</h1><p class="muted">${info.description}</p></div>
      ${[...sections].map(([name, parts]) => html`<section class="stack tight" id="${anchorOf(name)}"><h2>${name}</h2>${parts}</section>`)}
    </main>
  </div>
</body>
</html>`;
  return String(page);
}

/** Capitals keep a section's anchor apart from the problem codes. */
function anchorOf(section: string): string {
  return section.replace(/\W+/g, '-');
}

function renderCredentials(schemes: OpenApi['components']['securitySchemes']): Html {
  const rows = Object.entries(schemes).map(
    ([name, { description }]) => html`<div class="row"><dt><code>${name}</code></dt><dd>${description}</dd></div>`,
  );
  return html`<p class="muted">Send one as <code>Authorization: Bearer ...</code>.</p>
    <dl class="card terms">${rows}</dl>`;
}

function renderSetup(): Html {
  return html`<p class="muted">They are for bash or zsh and <code>npm start</code>, and leave records behind. Set <code>URL</code>,
    <code>ADMIN_KEY</code> and <code>SERVER_KEY</code> to what it prints, and paste these functions once.</p>
    <details class="card"><summary class="row">The set-up</summary><pre class="well"><code>${SETUP}</code></pre></details>`;
}

function renderProblems(specs: RouteSpec[]): Html {
  const own = specs.flatMap(({ problems = {} }) => Object.entries(problems));
  const uses = [...Object.entries(COMMON_PROBLEMS), ...own.filter(([code]) => !(code in COMMON_PROBLEMS))];
  const rows = [...new Set(uses.map(([code]) => code))].sort().map((code) => {
    const meanings = new Map(uses.filter((use) => use[0] === code).map(([, [status, meaning]]) => [meaning, status]));
    const lines = [...meanings].map(([meaning, status]) => html`<p>${statusBadge(status)} ${prose(meaning)}</p>`);
    return html`<div class="row" id="${code}"><dt><code>${code}</code></dt><dd>${lines}</dd></div>`;
  });
  return html`<p class="muted">Every error is a <a href="#schema-Problem">Problem</a> (RFC 9457) with one of these codes.</p>
    <dl class="card terms">${rows}</dl>`;
}

function renderNamedSchema([name, schema]: [string, Schema]): Html {
  return html`<article class="card" id="schema-${name}"><h3>${name}</h3>${renderSchema(schema)}</article>`;
}
