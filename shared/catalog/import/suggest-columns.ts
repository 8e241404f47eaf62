import { namesOtherCurrency } from './currencies.ts';
import { quote, Unreadable } from './findings.ts';
import { headerKey, Layout } from './layout.ts';
import type { ImportOptions } from './options.ts';
import type { Field } from './rows.ts';

const MAX_LISTED_HEADERS = 60;
const MAX_HEADER_LENGTH = 80;

// Tried in this order on each header, so "sale price" comes before "price". No column is read on their word.
const HINTS: [Field | `option.${string}`, RegExp][] = [
  [
    'saleStarts',
    /(angebot|promo|rebaj|offerta|actieprijs).*(beginn|start|inizi|começa)|(début|empieza|inizi).*(promo|rebaj|offert)/,
  ],
  ['saleEnds', /(angebot|promo|rebaj|offerta|actieprijs).*(end|eind|termin)|(fin|termin).*(promo|rebaj|offert)/],
  ['salePrice', /^(angebotspreis|tarifpromo|preciorebajado|prezzoinofferta|actieprijs|preçopromocional)$/],
  [
    'price',
    /^(?!.*(cost|compare|purchase|einkauf|achat)).*(price|preis|prix|tarif|precio|prezzo|prijs|preço|cena|цена|価格|价格)/,
  ],
  ['parent', /^(übergeordnet|parent|superior|genitore|hoofd|ascendente|родител|親)/],
  ['type', /^(typ|type|tipo|тип|タイプ|类型)$/],
  ['sku', /sku|^(ugs|cod|artikelnummer|artikelnr|artnr|référence|referencia|артикул)$/],
  ['id', /^(id|nr|code|slug|artikel|(product|produkt|item|article)(id|no|nr|number|nummer|code)|código|codice)$/],
  [
    'shortDescription',
    /^(kurzbeschreibung|descriptioncourte|descripcióncorta|brevedescrizione|kortebeschrijving|descriçãocurta)$/,
  ],
  ['description', /^(beschreibung|desc|details|beschrijving|omschrijving|opis|описание|説明|描述)/],
  [
    'title',
    /^(product|produkt|item|artikel)?(name|title|titel|bezeichnung)$|^(product|produkt|item|nom|titre|nombre|título|nome|naam|nazwa|имя|название|名前|商品名|名称)$/,
  ],
  ['published', /^(veröffentlicht|publié|publicado|pubblicato|gepubliceerd|опубликован|公開済み)$/],
  ['visibility', /^(sichtbar|visibilit[éà]|visibilidad|zichtbaar|видимость)/],
  ['category', /^([ck]at[eé]gor|warengruppe|категори|カテゴリ|分类)/],
  ['brand', /^(marken?|hersteller|marques?|marcas?|marchi|merk|manufacturer|бренд)/],
  ['images', /^(bild|imag|imág|immagin|afbeelding|photo|foto|picture|изображени|画像)/],
  ['position', /^(posición|posizione|positie|posição|позиция)$/],
  ['currency', /^(währung|devise|moneda|valuta|moeda)$/],
  ['inStock', /^(vorrätig|enstock|eninventario|enexistencia|opvoorraad|emestoque|вналичии)$/],
  [
    'stock',
    /^(lager|lagerbestand|bestand|menge|stock|quantité|inventario|existencias|magazzino|voorraad|estoque|onhand|запасы|在庫|库存)$/,
  ],
  ['option.Size', /^(größe|grösse|taille|talla|taglia|maat|tamanho)$/],
  ['option.Color', /^(farbe|couleur|colore|kleur|cor)$/],
];
const ATTRIBUTE = /att?ribut|eigenschap|атрибут|属性/;

/** The field that a header probably means, in the languages that shops export most. */
export function guessField(header: string): string | undefined {
  if (header.length > MAX_HEADER_LENGTH) return undefined;
  const key = headerKey(header);
  const number = ATTRIBUTE.test(key) ? /\d+/.exec(key)?.[0] : undefined;
  if (number && /wert|val|waarde|значени|値|值/.test(key)) return `option${number}Value`;
  if (number && /nam|nom|naam|названи|имя|名/.test(key)) return `option${number}Name`;
  return HINTS.find(([, hint]) => hint.test(key))?.[0];
}

/** The refusal of a header with gaps, with the mapping that would probably close them. */
export function refuseHeader(layout: Layout, row: number, options: ImportOptions): Unreadable {
  const headers = layout.headers.filter((header) => header && !namesOtherCurrency(header, options.currency));
  const guesses = new Map<string, string>();
  for (const header of headers) {
    const field = guessField(header);
    if (field && !guesses.has(field)) guesses.set(field, header);
  }
  const looksTranslated = guesses.has('parent') && guesses.has('type');
  const format = options.format ?? (looksTranslated ? 'woocommerce' : layout.format.name);

  const keys = new Set(headers.map(headerKey));
  const columns = new Map([...(options.columns ?? [])].filter(([, header]) => !header || keys.has(headerKey(header))));
  const known = new Layout(headers, { format, columns });
  const unused = new Set(known.unusedHeaders());
  for (const [field, header] of guesses) {
    const isWanted = field.startsWith('option') || (field in known.format.columns && !known.has(field as Field));
    if (isWanted && unused.has(header)) columns.set(field, header);
  }
  // Medusa leaves a new product's id blank.
  const handle = headers.find((header) => headerKey(header) === 'producthandle');
  if (handle && !columns.has('id')) columns.set('id', handle);
  for (const field of new Layout(headers, { format, columns }).missingFields) columns.set(field, 'HEADER');

  const mapping = Array.from(columns, ([field, header]) => `${field}:${header.replace(/[\s,&#+%"']+/g, ' ').trim()}`);
  const suggestion = { format, columns: mapping.join(',') };
  const listed = layout.headers.filter(Boolean).slice(0, MAX_LISTED_HEADERS).map(quote).join(', ');
  const message =
    `The header has ${layout.gaps.join(', ')}. Its columns are ${listed}. ` +
    `Say which is which. Try setting the option "format" to ${format}, and the option "columns" to "${suggestion.columns}".`;
  return new Unreadable({ row, message }, suggestion);
}
