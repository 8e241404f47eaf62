import { type Content, h } from './kit/dom.ts';
import { notice } from './kit/widgets.ts';

/** A key or a signing secret, which one click selects whole. */
export function shownOnce(introduction: string, secret: string): Content {
  return [
    notice('good', `${introduction} Copy it now, since it is not shown again.`),
    h('code', { class: 'secret' }, secret),
  ];
}
