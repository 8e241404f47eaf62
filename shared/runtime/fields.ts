import * as z from 'zod';
import { ID_RULE, isId, isName, NAME_RULE } from './ids.ts';

export const Id = z.string().refine(isId, ID_RULE).meta({ minLength: 1, maxLength: 255 });

export const Name = z.string().refine(isName, NAME_RULE).meta({ minLength: 1, maxLength: 255 });

export const Currency = z.string().regex(/^[A-Z]{3}$/, 'must be an ISO 4217 code in capitals, such as USD');

export const MinorUnits = z
  .int('must be a whole number of minor units: 1999 for 19.99')
  .min(0)
  .max(1e12)
  .meta({ description: 'In minor units of the currency: 1999 is 19.99 USD, or 1,999 JPY.' });

export const Instant = z.iso.datetime({ offset: true });

/** An instant as input, made UTC text of one length, so that two compare as text. */
export const Moment = Instant.transform((text) => new Date(text).toISOString()).refine(
  (text) => text >= '1970',
  'must be in the years 1970 to 9999',
);

/** What only a reply has. A GET reply can be sent back as it is, and then these are ignored. */
export const Ignored = z.unknown().optional().meta({ readOnly: true });

/** Any of these fields, with none of their defaults. */
export function patchOf(fields: Record<string, z.ZodType>): z.ZodObject {
  const optional = (field: z.ZodType): z.ZodType => z.optional(field instanceof z.ZodDefault ? field.unwrap() : field);
  return z.strictObject(Object.fromEntries(Object.entries(fields).map(([name, field]) => [name, optional(field)])));
}

/** One line per problem, each naming its field: `variants.0.price: ...`. */
export function describeIssues(error: z.ZodError): string[] {
  return error.issues
    .slice(0, 20)
    .map(({ path, message }) => (path.length ? `${path.join('.')}: ${message}` : message));
}
