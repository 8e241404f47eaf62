export interface DatabaseAddress {
  url: string;
  /** A connection for each statement, and no reads from Hyperdrive's cache. On Workers this is the default. */
  hyperdrive?: boolean;
}

/** A short name for the server, database and user of an address. Passwords and parameters do not change it. */
export function addressIdOf({ url }: DatabaseAddress): string {
  const named = url
    .replace(/(\/\/[^:/@]*):.*@/, '$1@')
    .replace(/\?.*/, (query) => [...query.matchAll(/\b(host|port|user|options)=[^&]*/g)].map(([part]) => part).join())
    // Workers makes up this host name anew for each instance.
    .replace(/\w+\.hyperdrive\.local/, 'hyperdrive');
  return fnv1a(named).toString(36);
}

function fnv1a(text: string): bigint {
  let hash = 0xcbf29ce484222325n;
  for (const byte of new TextEncoder().encode(text)) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return hash;
}
