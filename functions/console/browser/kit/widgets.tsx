import type { ComponentChildren, VNode } from 'preact';
import { count, words } from './format.ts';

export type Content = ComponentChildren;
export type Parent<Props = unknown> = Props & { children?: Content };
export type Tone = 'good' | 'warn' | 'bad' | 'info' | 'quiet';

/** The states of sales, holds, entries, payments and deliveries that are not grey. */
const STATES_BY_TONE: [Tone, string[]][] = [
  ['good', ['open', 'confirmed', 'bought', 'paid', 'succeeded', 'delivered', 'on']],
  ['info', ['upcoming', 'waiting']],
  ['warn', ['paused', 'held', 'offered', 'pending', 'manual', 'draft', 'failing']],
  ['bad', ['failed', 'disputed', 'hold_lost', 'already_paid', 'off']],
];

export function Card({ title, children }: Parent<{ title: string }>): VNode {
  return (
    <section class="card" aria-label={title}>
      <h2>{title}</h2>
      {children}
    </section>
  );
}

export function Heading({ title, children }: Parent<{ title: string }>): VNode {
  return (
    <div class="row">
      <h1>{title}</h1>
      {children}
    </div>
  );
}

export function Folded({ summary, children }: Parent<{ summary: string }>): VNode {
  return (
    <details>
      <summary>{summary}</summary>
      <div class="stack">{children}</div>
    </details>
  );
}

/** A name, with details in a smaller line below it. */
export function titled(name: Content, ...details: (string | false | null | undefined)[]): VNode {
  return (
    <div>
      <div>{name}</div>
      <small>{details.filter(Boolean).join(' · ')}</small>
    </div>
  );
}

export function inputRow(...inputs: Content[]): VNode {
  return <div class="columns inputs">{inputs}</div>;
}

export function muted(...text: Content[]): VNode {
  return <p class="muted">{text}</p>;
}

export function notice(tone: Tone, ...text: Content[]): VNode {
  return (
    <p class={`notice ${tone}`} role={tone === 'bad' ? 'alert' : 'status'}>
      {text}
    </p>
  );
}

/** A key or a signing secret, which one click selects whole. */
export function shownOnce(introduction: string, secret: string): Content {
  const text = <code class="well secret">{secret}</code>;
  return [notice('good', `${introduction} Copy it now, since it is not shown again.`), text];
}

export function badge(state: string): VNode {
  const tone = STATES_BY_TONE.find(([, states]) => states.includes(state))?.[0] ?? 'quiet';
  return <span class={`badge ${tone}`}>{words(state)}</span>;
}

export type Share = [tone: Tone, label: string, amount: number];

export function legend(shares: Share[]): VNode {
  const entries = shares.map(([tone, label, amount]) => (
    <span class={tone}>
      <b>{count(amount)}</b> {label}
    </span>
  ));
  return <div class="row caption legend">{entries}</div>;
}

export function shareBar(shares: Share[]): VNode {
  const segments = shares.map(([tone, , amount]) => <span class={tone} style={{ flexGrow: amount }} />);
  return (
    <div class="stack tight">
      <div class="bar">{segments}</div>
      {legend(shares)}
    </div>
  );
}

export function stockBar({ sold, held, available }: Record<'sold' | 'held' | 'available', number>): VNode {
  return shareBar([
    ['good', 'sold', sold],
    ['warn', 'held', held],
    ['quiet', 'available', available],
  ]);
}

/** Terms and their values, side by side. A term with no value is left out. */
export function facts(values: Record<string, Content>): VNode {
  const given = Object.entries(values).filter(([, value]) => value);
  return <dl class="facts">{given.map(([term, value]) => [<dt>{term}</dt>, <dd>{value}</dd>])}</dl>;
}

/** By heading. A column of numbers is formatted and set to the right. */
export type Columns<Row> = Record<string, (row: Row) => Content>;

/** A row with an id keeps its elements as it moves, and so the focus stays with it. */
export function table<Row extends object>(rows: Row[], columns: Columns<Row>, whenEmpty = 'None.', kind = ''): VNode {
  const [first] = rows;
  if (!first) return muted(whenEmpty);
  const readers = Object.entries(columns);
  const alignment = (value: Content): string => (typeof value === 'number' ? 'number' : '');
  const cell = (heading: string, value: Content): VNode => (
    <td class={alignment(value)} data-label={heading}>
      {typeof value === 'number' ? count(value) : value}
    </td>
  );
  const head = readers.map(([heading, read]) => <th class={alignment(read(first))}>{heading}</th>);
  const body = rows.map((row, index) => (
    <tr key={'id' in row ? row.id : index}>{readers.map(([heading, read]) => cell(heading, read(row)))}</tr>
  ));
  return (
    <div class={`table ${kind}`}>
      <table>
        <thead>
          <tr>{head}</tr>
        </thead>
        <tbody>{body}</tbody>
      </table>
    </div>
  );
}

/** A table of wordy rows, each of which becomes a block on a phone. */
export function records<Row extends object>(rows: Row[], columns: Columns<Row>, whenEmpty?: string): VNode {
  return table(rows, columns, whenEmpty, 'records');
}
