import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { accepted } from '../../../functions/console/browser/kit/errors.ts';
import { count, money } from '../../../functions/console/browser/kit/format.ts';
import { Paged, shown, useRead } from '../../../functions/console/browser/kit/reads.tsx';
import { muted } from '../../../functions/console/browser/kit/widgets.tsx';
import { type Category, createClient, type Page, type Product } from '../../../shared/client/client.ts';
import { picture } from './pictures.tsx';
import { plainText } from './plain-text.ts';

const PAGE_SIZE = 24;

const { products } = createClient({ url: location.origin });

export function Catalogue(): VNode {
  const [category, setCategory] = useState('');
  const categories = useRead(() => accepted(products.categories()), []);
  return shown(categories, ({ items }) => (
    <>
      <div class="row">
        <h2>Catalogue</h2>
        <select class="end" aria-label="Category" onChange={(event) => setCategory(event.currentTarget.value)}>
          <option value="">All</option>
          {items.flatMap((each) => optionsOf(each, 0))}
        </select>
      </div>
      <Shelf key={category} category={category} />
    </>
  ));
}

function optionsOf({ name, path, count: size, children }: Category, depth: number): VNode[] {
  const option = <option value={path}>{`${'\u2003'.repeat(depth)}${name} (${count(size)})`}</option>;
  return [option, ...children.flatMap((child) => optionsOf(child, depth + 1))];
}

function Shelf({ category }: { category: string }): VNode {
  const cacheStatus = useRef<string | null>(null);
  async function load(cursor?: string): Promise<Page<Product>> {
    const answer = products.list({ category: category || undefined, cursor, limit: PAGE_SIZE });
    const result = await answer;
    if (result.ok) cacheStatus.current = result.headers.get('Cache-Status');
    return accepted(answer);
  }
  const draw = (items: Product[]): VNode => (
    <>
      <div class="columns shelf">{items.map(productCard)}</div>
      {muted('The last page came with ', <code>Cache-Status: {cacheStatus.current}</code>)}
    </>
  );
  return <Paged load={load} draw={draw} />;
}

function productCard({ id, title, description, category, variants, currency }: Product): VNode {
  const prices = variants.map(({ price }) => price);
  return (
    <article key={id} class="card">
      {picture(category)}
      <div class="row">
        <h3>{title}</h3>
        {prices.length > 0 && <span class="end">{money(Math.min(...prices), currency)}</span>}
      </div>
      <small>{plainText(description)}</small>
    </article>
  );
}
