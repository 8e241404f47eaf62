import { type Answer, BreakwaterError, type Refusal } from '../../../../shared/client/results.ts';
import { messageOf } from '../../../../shared/runtime/fault.ts';
import { count, words } from './format.ts';

/** A refund's form asks for no more than was left, so one that is too large has met another. */
const STALE_CODES = ['out_of_date', 'refund_too_large'];
const OUT_OF_DATE =
  'Someone has changed this since you opened it, so nothing was saved. It now shows their change. Check it, and try again.';

/** The validator's messages, for people. */
const RULES: [RegExp, (limit: string) => string][] = [
  [/^Too small: expected number to be >=(-?\d+)/, (limit) => `must be at least ${limit}`],
  [/^Too big: expected (?:number|int|array) to (?:be|have) <=(\d+)/, (limit) => `must be ${limit} at most`],
  [/^Too big: expected string to have <=(\d+)/, (limit) => `must have ${limit} characters at most`],
  [/^(?:Too small|Too big|Invalid)\b/, () => 'is not valid'],
];

/** Ends an action that the server or a field turned down. A line may name its field: `items.0.price: must be ...`. */
export class Refused extends Error {
  readonly lines: string[];

  constructor(...lines: string[]) {
    super(lines.join(' '));
    this.lines = lines;
  }
}

export function refusal({ code, detail, errors }: Refusal & { errors?: string[] }): Refused {
  return new Refused(...(STALE_CODES.includes(code) ? [OUT_OF_DATE] : (errors ?? [detail])));
}

/** The value of a call to the client. `reworded` has the page's own words for some refusals, by code. */
export async function accepted<Value>(
  answer: Answer<Value, string>,
  reworded: Record<string, string> = {},
): Promise<Value> {
  const result = await answer;
  if (result.ok) return result.value;
  throw refusal({ ...result, detail: reworded[result.code] ?? result.detail });
}

/** After a lost reply, the repeat of a deletion finds the thing gone. */
export async function deleted(answer: Answer<undefined, string>): Promise<void> {
  const result = await answer;
  if (!result.ok && result.code !== 'not_found') throw refusal(result);
}

/** After a lost reply, the repeat of an edit meets its own work. `isThere` looks whether it did. */
export async function saved(answer: Answer<unknown, string>, isThere: () => Promise<boolean>): Promise<void> {
  const result = await answer;
  if (!result.ok && !(result.code === 'out_of_date' && (await isThere()))) throw refusal(result);
}

/** A sentence for each line. `labelOf` knows the fields that are on the page by their names in the API. */
export function describeError(error: unknown, labelOf?: (name: string) => string | undefined): string[] {
  if (error instanceof BreakwaterError && error.code === 'no_reply') return ['The server did not answer.'];
  const quoted = (name: string): string | undefined => labelOf?.(name) && `“${labelOf(name)}”`;
  const named = (name: string): string => quoted(name) ?? quoted(`queue.${name}`) ?? words(name);
  return (error instanceof Refused ? error.lines : [messageOf(error)]).map((line) => {
    const [, field, rule = line] = /^([\w.]+): (.*)$/s.exec(line) ?? [];
    // An id in quotes is the user's own text.
    const text = plainRule(rule).replace(/"[^"]*"|`([\w.]+)`|\b((?:[a-z]+\.)?[a-z]+[A-Z]\w*)/g, (all, ticked, camel) =>
      (ticked ?? camel) ? named(ticked ?? camel) : all,
    );
    return field ? `${named(field)}${/^[a-z]/.test(text) ? '' : ':'} ${text.replace(/\.?$/, '.')}` : text;
  });
}

function plainRule(rule: string): string {
  const [pattern, say] = RULES.find(([each]) => each.test(rule)) ?? [];
  return say ? say(count(Number(pattern?.exec(rule)?.[1]))) : rule;
}
