/** About 840 bytes as JSON. */
export function benchProduct(n: number | string, edit = 0) {
  return {
    title: `Trail shoe ${n}`,
    description: `<p>Edition ${edit}. ${'A light shoe with a deep tread, for wet rock and long days. '.repeat(6)}</p>`,
    category: 'Shoes > Trail',
    brand: 'Acme',
    images: [`https://images.example/products/${n}/side.jpg`],
    currency: 'USD',
    variants: ['41', '42', '43'].map((id) => ({
      id,
      sku: `TS-${n}-${id}`,
      options: { Size: id },
      price: 12900,
      stock: 7,
    })),
  };
}
