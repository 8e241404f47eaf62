import { decimalsOf } from '../../../../shared/catalog/import/currencies.ts';
import { formatAmount, parseAmount, toLocalTime } from './amounts.ts';
import { timeZone } from './format.ts';

/** How one value is typed and read. `parse` throws the rule that the text breaks. */
export interface Field<Value> {
  label: string;
  /** What it shows until it is edited: the server's value, or a default. */
  initial: string;
  parse(text: string): Value;
  attributes?: Attributes;
  options?: Record<string, string>;
}

/** `name` is the field's path in the API's request, if that is not its key in the form. Errors find it by that. */
type Attributes = Record<string, string | number | boolean>;

export function refuse(rule: string): never {
  throw new Error(rule);
}

function required<Value>(label: string, initial: string, parse: (text: string) => Value, attributes?: Attributes) {
  return { label, initial, attributes, parse: (text: string) => (text ? parse(text) : refuse('must be filled in')) };
}

export function text(label: string, value?: string | null, attributes?: Attributes): Field<string> {
  return required(label, value ?? '', (typed) => typed, attributes);
}

/** Null while it is empty. */
export function optional<Value>(field: Field<Value>): Field<Exclude<Value, ''> | null> {
  return { ...field, parse: (typed) => (typed ? (field.parse(typed) as Exclude<Value, ''>) : null) };
}

/** A text input, since the mouse wheel and the arrow keys change a number input. */
export function integer(label: string, value?: number, attributes?: Attributes): Field<number> {
  const parse = (typed: string): number =>
    /^[-+]?\d{1,15}$/.test(typed) ? Number(typed) : refuse('must be a whole number, in digits alone');
  return required(label, String(value ?? ''), parse, { inputmode: 'numeric', ...attributes });
}

/** It reads as minor units. */
export function amount(label: string, currency: string, minorUnits?: number, attributes?: Attributes): Field<number> {
  const decimals = decimalsOf(currency);
  const parse = (typed: string): number =>
    parseAmount(typed, decimals) ?? refuse(`must be an amount such as ${(1250).toFixed(decimals)}`);
  const initial = minorUnits === undefined ? '' : formatAmount(minorUnits, decimals);
  return required(label, initial, parse, { inputmode: 'decimal', ...attributes });
}

export function time(label: string, instant?: string | null, attributes?: Attributes): Field<string> {
  const initial = instant ? toLocalTime(instant) : '';
  function parse(typed: string): string {
    // The input drops the seconds, which a time that was not touched must keep.
    if (instant && typed === initial) return instant;
    const read = new Date(typed).toISOString();
    return toLocalTime(read) === typed ? read : refuse(`does not exist in ${timeZone}, where the clocks change then`);
  }
  return required(label, initial, parse, { type: 'datetime-local', max: '9999-12-31T23:59', ...attributes });
}

export function choice<Key extends string>(
  label: string,
  options: Record<Key, string>,
  chosen?: string | null,
): Field<Key> {
  return { label, options, initial: chosen ?? Object.keys(options)[0] ?? '', parse: (key) => key as Key };
}

export function tick(label: string, isTicked = false): Field<boolean> {
  return { label, initial: isTicked ? 'on' : '', parse: Boolean, attributes: { type: 'checkbox' } };
}
