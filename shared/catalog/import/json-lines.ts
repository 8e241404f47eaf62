import { messageOf } from '../../runtime/fault.ts';
import { quote, Unreadable } from './findings.ts';
import type { Intake } from './intake.ts';
import type { ImportOptions } from './options.ts';
import { MAX_ROW_LENGTH, type Text } from './text.ts';

const ONE_PER_LINE = "JSON Lines has one whole object on each line; `jq -c '.[]'` makes that of an array";

type Entry = [key: string, value: unknown];

/** A line with `variants` is a whole product. Any other is a row, whose keys are its columns. */
export async function readJsonLines(text: Text, intake: Intake): Promise<void> {
  if (/^\s*\[/.test(text.head)) throw new Unreadable({ message: `The file is a JSON array. ${ONE_PER_LINE}.` });
  await forEachLine(text, (line, number) => {
    intake.checkRowCount(number);
    if (line.trim() === '') return;
    const parsed = parseObject(line);
    if (typeof parsed === 'string') intake.refuseRow(number, `${parsed}. ${ONE_PER_LINE}.`);
    else if ('variants' in parsed) intake.addProduct(number, parsed);
    else addRow(number, Object.entries(parsed).flatMap(flatten), intake);
  });
}

function addRow(row: number, entries: Entry[], intake: Intake): void {
  const [rounded] = entries.find(([, value]) => typeof value === 'number' && Math.abs(value) >= 2 ** 53) ?? [];
  const cells = entries.map(([key, value]): [string, string] => [key, cellOf(value, intake.cells.options)]);
  if (rounded === undefined) intake.addKeyed(row, cells);
  else intake.refuseRow(row, `The number in ${quote(rounded)} is too long to be exact. Put it in quotes.`);
}

async function forEachLine({ head, rest }: Text, visit: (line: string, number: number) => void): Promise<void> {
  let number = 0;
  let unfinished = '';
  function feed(chunk: string): void {
    // A CR at the very end waits, as its LF may open the next chunk.
    const lines = (unfinished + chunk).split(/\r?\n|\r(?!$)/);
    for (const [at, line] of lines.entries()) {
      if (line.length > MAX_ROW_LENGTH) {
        throw new Unreadable({ row: number + 1, message: `The line is over 1 MB. ${ONE_PER_LINE}.` });
      }
      if (at < lines.length - 1) visit(line, ++number);
      else unfinished = line;
    }
  }
  feed(head);
  for await (const chunk of rest) feed(chunk);
  if (unfinished) visit(unfinished, ++number);
}

/** The object on a line, or else what is wrong with it. */
function parseObject(line: string): object | string {
  try {
    const value: unknown = JSON.parse(line);
    return isObject(value) ? value : 'The line is not a JSON object';
  } catch (error) {
    return `The line is not valid JSON (${messageOf(error).replace(/\p{Cc}/gu, ' ')})`;
  }
}

function isObject(value: unknown): value is object {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** `options: {Size}` becomes the column `options.Size`. Other nested data becomes columns that a warning names. */
function flatten([key, value]: Entry): Entry[] {
  const isNested = Array.isArray(value) ? value.some(isObject) : isObject(value);
  return isNested ? Object.entries(value as object).map(([name, inner]) => [`${key}.${name}`, inner]) : [[key, value]];
}

function cellOf(value: unknown, { decimal }: ImportOptions): string {
  if (typeof value === 'number' && decimal === 'comma') return String(value).replace('.', ',');
  const parts: unknown[] = Array.isArray(value) ? value : [value];
  return parts.filter((part) => typeof part !== 'object').join('\n');
}
