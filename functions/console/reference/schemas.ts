import { html } from 'hono/html';
import type { core } from 'zod';

export type Html = ReturnType<typeof html>;

/** JSON Schema, in which every part is an object. */
export interface Schema extends core.JSONSchema.BaseSchema {
  items?: Schema;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  anyOf?: Schema[];
  oneOf?: Schema[];
  allOf?: Schema[];
}

/** Text in which `backticks` mark code. */
export function prose(text = ''): Html {
  return html`${text.split('`').map((part, index) => (index % 2 ? html`<code>${part}</code>` : part))}`;
}

export function renderSchema(schema: Schema): Html {
  return schema.properties ? fieldsOf(schema) : html`<p class="muted">${typeOf(schema)}</p>${fieldsOf(schema)}`;
}

export function renderField(name: string, schema: Schema, marks: (string | false | undefined)[]): Html {
  const fallback = schema.default !== undefined && `default ${JSON.stringify(schema.default)}`;
  const notes = [...marks, boundsOf(schema), fallback].filter(Boolean).join(' · ');
  return html`<li>
    <code>${name}</code> <span class="muted">${typeOf(schema)}</span> <small>${notes}</small>
    ${schema.description && html`<p>${prose(schema.description)}</p>`}${fieldsOf(schema)}
  </li>`;
}

/** A named schema is linked and not unfolded, so this ends on recursive ones too. */
function fieldsOf(schema: Schema): Html {
  if (schema.properties === undefined) return html`${partsOf(schema).map(fieldsOf)}`;
  const fields = Object.entries(schema.properties).map(([name, field]) =>
    renderField(name, field, [schema.required?.includes(name) && 'required']),
  );
  return html`${fields.length > 0 && html`<ul class="fields">${fields}</ul>`}`;
}

function partsOf({ items, anyOf, oneOf, allOf, additionalProperties: values }: Schema): Schema[] {
  return anyOf ?? oneOf ?? allOf ?? [items ?? values].filter((part) => typeof part === 'object');
}

function typeOf(schema: Schema): Html {
  const name = schema.$ref?.split('/').at(-1);
  if (name) return html`<a href="#schema-${name}">${name}</a>`;
  if (schema.enum) return html`${schema.enum.map((value) => JSON.stringify(value)).join(' | ')}`;
  const separator = schema.allOf ? ' & ' : ' | ';
  const parts = partsOf(schema).map((part, index) => html`${index > 0 && separator}${typeOf(part)}`);
  if (schema.type === undefined) return html`${parts.length > 0 ? parts : 'any'}`;

  const types = [schema.type].flat().map((type, index) => {
    const isContainer = type === 'array' || (type === 'object' && !schema.properties && parts.length > 0);
    const plain = type === 'string' ? (schema.format ?? type) : type;
    return html`${index > 0 && ' | '}${isContainer ? html`${type === 'array' ? 'list' : 'map'} of ${parts}` : plain}`;
  });
  return html`${types}`;
}

function boundsOf(schema: Schema): string | undefined {
  const [least, most] = [
    schema.minimum ?? schema.minLength ?? schema.minItems,
    schema.maximum ?? schema.maxLength ?? schema.maxItems,
  ].map((bound) => (Math.abs(bound ?? Infinity) < Number.MAX_SAFE_INTEGER ? bound?.toLocaleString('en') : undefined));
  if (most === undefined) return least && `at least ${least}`;
  const unit = schema.maxLength ? ' characters' : schema.maxItems ? ' items' : '';
  return `${least ?? 'up'} to ${most}${unit}`;
}
