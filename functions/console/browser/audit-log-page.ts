import type { AuditEntry } from '../../../shared/client/client.ts';
import { api } from './api.ts';
import { button, form, pressOnEnter } from './kit/actions.ts';
import { type Content, h } from './kit/dom.ts';
import { accepted } from './kit/errors.ts';
import { optional, textField } from './kit/fields.ts';
import { moment, timeZone } from './kit/format.ts';
import { paged } from './kit/live.ts';
import { type Columns, card, folded, records, titled, toolbar } from './kit/widgets.ts';
import { heading, link, remember, type Visit } from './navigation.ts';

const CHANGES_UNFOLDED = 4;

const COLUMNS: Columns<AuditEntry> = {
  When: ({ at }) => moment(at, 'medium'),
  Who: ({ actor }) => link(actor, 'audit-log', { actor }),
  What: ({ action, target }) => titled(link(target, 'audit-log', { target }), action),
  Changes: changesOf,
};

export function auditLogPage({ query }: Visit): Content {
  const actor = optional(textField('Who', 'actor', { value: query.actor, placeholder: "A key's name" }));
  const target = optional(textField('Target', 'target', { value: query.target, placeholder: 'sales/spring-drop' }));
  let filters = { actor: query.actor, target: query.target };
  const list = paged(
    (cursor) => accepted(api.admin.auditLog({ ...filters, cursor })),
    (entries) => records(entries, COLUMNS, 'No change matches.'),
  );

  function filter(): Promise<void> {
    filters = { actor: actor.read() ?? undefined, target: target.read() ?? undefined };
    remember('audit-log', filters);
    return list.refresh();
  }

  const search = form(toolbar(actor, target, pressOnEnter(button('Filter', filter), actor, target)));
  return [
    heading('Audit log', h('small', { class: 'end' }, `Times in ${timeZone}`)),
    card('Changes', search, h('div', { class: 'audit-log' }, list)),
  ];
}

function changesOf({ before, after, truncated }: AuditEntry): Content {
  const [old, now] = [new Map(leavesOf(before)), new Map(leavesOf(after))];
  const lines = [...new Set([...old.keys(), ...now.keys()])].map((path) => {
    const replaced = old.has(path) && [h('del', {}, old.get(path)), now.has(path) && ' → '];
    return h('div', {}, h('small', {}, `${path} `), replaced, now.get(path));
  });
  const rest = lines.splice(CHANGES_UNFOLDED);
  return [
    lines,
    rest.length > 0 && folded(`${rest.length} more`, h('div', {}, rest)),
    truncated && h('small', {}, 'The change was too large to keep whole.'),
  ];
}

/** Each plain value in nested objects, by its path: `items.tee.price`. */
function leavesOf(value: unknown, path: string[] = []): [string, string][] {
  if (typeof value !== 'object' || value === null) return path.length > 0 ? [[path.join('.'), String(value)]] : [];
  return Object.entries(value).flatMap(([name, inner]) => leavesOf(inner, [...path, name]));
}
