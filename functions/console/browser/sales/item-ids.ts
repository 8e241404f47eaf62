import { isId } from '../../../../shared/runtime/ids.ts';

const MAX_STEM_LENGTH = 50;

/** A readable id that no other item of the sale has. Joined names alone could collide: `tee` + `kids-s`, `tee-kids` + `s`. */
export function newItemId(names: string[], taken: Set<string>): string {
  const characters = [...names.join('-').toLowerCase()].slice(0, MAX_STEM_LENGTH);
  const stem = characters.map((character) => (isId(character) ? character : '-')).join('');
  let id = stem || 'item';
  for (let copy = 2; taken.has(id); copy++) id = `${stem}-${copy}`;
  return id;
}
