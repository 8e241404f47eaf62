// RFC 8187's way to put any text in a header.
const EXTENDED = "UTF-8''";

// A header carries these as they are, and trims none of them.
const PLAIN = /^[\w.:-]*$/;

export function toHeaderText(text: string): string {
  return PLAIN.test(text) ? text : EXTENDED + encodeURIComponent(text);
}

/** Undefined if the value is malformed. */
export function fromHeaderText(value: string): string | undefined {
  if (PLAIN.test(value)) return value;
  // Workers puts this in place of every byte that is not UTF-8, which would make different texts the same.
  if (value.includes('\ufffd')) return undefined;
  try {
    if (value.startsWith(EXTENDED)) return decodeURIComponent(value.slice(EXTENDED.length));
  } catch {
    return undefined;
  }
  try {
    // Node hands over raw UTF-8 as one character per byte, where Workers has already decoded it.
    return decodeURIComponent(value.replace(/[%\x80-\xff]/g, (byte) => `%${byte.charCodeAt(0).toString(16)}`));
  } catch {
    return value;
  }
}
