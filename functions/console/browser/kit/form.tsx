// A form holds only what the operator has changed. The rest is the server's data, as it was last read.
import type { VNode } from 'preact';
import { useContext, useEffect, useState } from 'preact/hooks';
import { messageOf } from '../../../../shared/runtime/fault.ts';
import { remember } from '../navigation.tsx';
import { type Action, Actions, Button, Scope } from './actions.tsx';
import { Refused } from './errors.ts';
import { type Field, refuse } from './fields.ts';
import { useSettled } from './reads.tsx';

type Fields<Values> = { [Key in keyof Values]: Field<Values[Key]> };
type Edits = Record<string, string | undefined>;

export interface Form<Values> {
  /** A new object at each change. */
  edits: Edits;
  isChanged: boolean;
  textOf(key: keyof Values & string): string;
  set(key: keyof Values & string, text: string): void;
  reset(): void;
  /** These throw the rule that a field breaks. */
  read(): Values;
  changes(): Partial<Values>;
  /** The inputs of these fields, or of all. */
  inputs(...keys: (keyof Values & string)[]): VNode[];
}

/** What outlasts its page, by name, until the tab closes or the operator signs out. */
export const drafts = new Map<string, unknown>();

export function useDraft<Value>(name: string, empty: Value): [Value, (change: (was: Value) => Value) => void] {
  const [value, setValue] = useState((drafts.get(name) as Value | undefined) ?? empty);
  function keep(next: Value): Value {
    if (name) drafts.set(name, next);
    return next;
  }
  return [value, (change) => setValue((was) => keep(change(was)))];
}

/** `path` is where these fields lie in the API's request, such as `queue.`. */
export function useForm<Values>(fields: Fields<Values>, { draft = '', path = '' } = {}): Form<Values> {
  type Key = keyof Values & string;
  const [edits, setEdits] = useDraft<Edits>(draft && `${draft} ${path}`, {});
  const all = Object.keys(fields) as Key[];
  const editOf = (key: Key): string | undefined => (Object.hasOwn(edits, key) ? edits[key] : undefined);
  const textOf = (key: Key): string => editOf(key) ?? fields[key].initial;
  const nameOf = (key: Key): string => String(fields[key].attributes?.name ?? path + key);
  const set = (key: Key, text: string): void =>
    setEdits((was) => ({ ...was, [key]: text === fields[key].initial ? undefined : text }));

  function entryOf(key: Key): [Key, unknown] {
    try {
      // A date that is half filled in has no text, and so would pass for one that was left empty.
      const [input] = document.getElementsByName(nameOf(key)) as NodeListOf<HTMLInputElement>;
      if (input?.validity.badInput) refuse('is only half filled in');
      return [key, fields[key].parse(textOf(key).trim())];
    } catch (error) {
      throw new Refused(`${nameOf(key)}: ${messageOf(error)}`);
    }
  }

  const input = (key: Key): VNode => (
    <Input key={key} field={fields[key]} name={nameOf(key)} text={textOf(key)} onText={(text) => set(key, text)} />
  );
  return {
    edits,
    isChanged: all.some((key) => editOf(key) !== undefined),
    textOf,
    set,
    reset: () => setEdits(() => ({})),
    read: () => Object.fromEntries(all.map(entryOf)) as Values,
    changes: () => Object.fromEntries(all.map(entryOf).filter(([key]) => editOf(key) !== undefined)) as Partial<Values>,
    inputs: (...keys) => (keys.length > 0 ? keys : all).map(input),
  };
}

type InputProps = { field: Field<unknown>; name: string; text: string; onText(text: string): void };

function Input({ field: { label, attributes, options }, name, text, onText }: InputProps): VNode {
  const isTick = attributes?.type === 'checkbox';
  const onInput = ({ currentTarget }: Event): void => {
    const { checked, value } = currentTarget as HTMLInputElement;
    onText(isTick && !checked ? '' : value);
  };
  const common = { name, onInput, 'aria-label': label, 'aria-invalid': useContext(Scope).blamed.includes(name) };
  const control = options ? (
    <select {...common} value={text}>
      {Object.entries(options).map(([value, title]) => (
        <option value={value}>{title}</option>
      ))}
    </select>
  ) : (
    <input autocomplete="off" {...common} {...attributes} {...(isTick ? { checked: text !== '' } : { value: text })} />
  );
  // biome-ignore lint/a11y/noLabelWithoutControl: it holds `control`.
  return <label class={isTick ? 'check' : ''}>{isTick ? [control, label] : [label, control]}</label>;
}

type OneLineProps = { form: { inputs(): VNode[] }; label: string; run: Action; onEnter?: Action; kind?: string };

/** A few inputs beside their one button. */
export function OneLineForm({ form, label, run, onEnter, kind = 'primary' }: OneLineProps): VNode {
  return (
    <Actions onEnter={onEnter}>
      <div class="row inputs">
        {form.inputs()}
        <Button label={label} run={run} kind={kind} />
      </div>
    </Actions>
  );
}

/** A list's filters: their inputs, and their texts once the typing pauses. With a `page`, its address keeps them. */
export function useFilters<Values>(page: string | null, fields: Fields<Values>): [VNode, Partial<Values>] {
  const form = useForm(fields);
  const texts = (Object.keys(fields) as (keyof Values & string)[]).map((key) => [key, form.textOf(key).trim()]);
  const settled = useSettled(JSON.stringify(Object.fromEntries(texts.filter(([, text]) => text))));
  useEffect(() => void (page && remember(page, JSON.parse(settled))), [settled]);
  return [<div class="row inputs">{form.inputs()}</div>, JSON.parse(settled)];
}
