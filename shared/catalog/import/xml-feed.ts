import { SaxesParser } from 'saxes';
import { quote, Unreadable } from './findings.ts';
import type { Intake } from './intake.ts';
import { MAX_ROW_LENGTH, type Text } from './text.ts';

const MAX_DEPTH = 32;
const ROOTS = ['rss', 'feed', 'rdf:RDF'];
const ITEMS = ['item', 'entry'];
// Of other repeated elements, images and categories are lists, and prices and states are refused as they are read.
const ONE_TEXT =
  /^(?:id|item_group_id|sku|title|description|summary|brand|colou?r|size|material|pattern|\w+_category)$/;

interface Item {
  line: number;
  depth: number;
  /** The distinct values of each element. */
  elements: Map<string, Set<string>>;
}

/** A merchant feed in RSS or Atom. Each item is a row, numbered by its line, and its elements are the columns. */
export async function readXmlFeed({ head, rest }: Text, intake: Intake): Promise<void> {
  // A whole feed may stand on one line.
  intake.cells.namesItems = true;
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
    if (!item && ITEMS.includes(name)) item = { line: parser.line, depth, elements: new Map() };
    if (item && depth === item.depth + 1) text = '';
  });
  for (const event of ['text', 'cdata'] as const) {
    parser.on(event, (more) => {
      if (item) text += more;
    });
  }
  parser.on('closetag', ({ name }) => {
    if (item && depth === item.depth + 1) {
      item.elements.set(name, (item.elements.get(name) ?? new Set<string>()).add(text.trim()));
    } else if (item?.depth === depth) {
      intake.checkRowCount(++count);
      intake.addKeyed(item.line, cellsOf(item, intake));
      [item, lastItemEnd] = [undefined, parser.position];
    }
    depth--;
  });

  parser.write(head.trimStart());
  for await (const chunk of rest) {
    if (parser.write(chunk).position - lastItemEnd > MAX_ROW_LENGTH) refuse('The item is over 1 MB.');
  }
  parser.close();
}

/** `g:title` wins over the `title` of RSS or Atom. */
function* cellsOf({ line, elements }: Item, { cells }: Intake): Generator<[key: string, text: string]> {
  for (const [name, texts] of elements) {
    if (elements.has(`g:${name}`)) continue;
    const [key, values] = [name.replace(/^g:/, ''), [...texts].filter(Boolean)];
    const last = values.length > 1 && ONE_TEXT.test(key) ? values.at(-1) : undefined;
    const id = [...(elements.get('g:id') ?? elements.get('id') ?? [])].at(-1);
    if (last)
      cells.warn({ number: line, id }, undefined, `It has more than one ${key}. The last, ${quote(last)}, is taken.`);
    yield [key, last ?? values.join('\n')];
  }
}
