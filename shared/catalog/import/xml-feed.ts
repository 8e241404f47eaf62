import { SaxesParser } from 'saxes';
import { Unreadable } from './findings.ts';
import type { Intake } from './intake.ts';
import { KeyedRows } from './keyed-rows.ts';
import type { ImportOptions } from './options.ts';
import { MAX_ROW_LENGTH, type Text } from './text.ts';

const MAX_DEPTH = 32;
const ROOTS = ['rss', 'feed', 'rdf:RDF'];
const ITEMS = ['item', 'entry'];

interface Item {
  line: number;
  depth: number;
  /** A repeated element has a line for each of its values. */
  cells: Map<string, string>;
}

export function looksLikeXml({ head }: Text): boolean {
  return /^\s*<[?!a-z]/i.test(head);
}

/** A merchant feed in RSS or Atom. Each item is a row, numbered by its line, and its elements are the columns. */
export async function readXmlFeed({ head, rest }: Text, options: ImportOptions, intake: Intake): Promise<void> {
  const rows = new KeyedRows({ ...options, format: 'feed' }, intake);
  const parser = new SaxesParser();
  let item: Item | undefined;
  let [depth, count, lastItemEnd, text] = [0, 0, 0, ''];

  function refuse(message: string): never {
    throw new Unreadable({ row: parser.line, message });
  }

  parser.on('error', ({ message }) => refuse(`The XML is broken, or cut short (${message.slice(0, 200)})`));
  parser.on('opentag', ({ name }) => {
    if (depth === 0 && !ROOTS.includes(name)) refuse('The file is XML or HTML, but no RSS or Atom merchant feed.');
    if (++depth > MAX_DEPTH) refuse(`Elements may nest ${MAX_DEPTH} deep at most.`);
    if (!item && ITEMS.includes(name)) item = { line: parser.line, depth, cells: new Map() };
    if (item && depth === item.depth + 1) text = '';
  });
  for (const event of ['text', 'cdata'] as const) {
    parser.on(event, (more) => {
      if (item) text += more;
    });
  }
  parser.on('closetag', ({ name }) => {
    if (item && depth === item.depth + 1) {
      const key = name.replace(/^g:/, '');
      const earlier = item.cells.get(key);
      item.cells.set(key, earlier && earlier !== text ? `${earlier}\n${text}` : text);
    } else if (item?.depth === depth) {
      intake.checkRowCount(++count);
      rows.add(item.line, item.cells);
      [item, lastItemEnd] = [undefined, parser.position];
    }
    depth--;
  });

  parser.write(head.trimStart());
  for await (const chunk of rest) {
    if (parser.write(chunk).position - lastItemEnd > MAX_ROW_LENGTH) refuse('The item is over 1 MB.');
  }
  parser.close();
  rows.end();
}
