import type { Signer } from '../../shared/auth/session-tokens.ts';
import { isSameSecret } from './keys.ts';

type NodeCrypto = typeof import('node:crypto');

/**
 * HMAC-SHA-256 that signs with the first server key and accepts either. All three platforms have node:crypto, and
 * on Node it takes a sixth of the time of Web Crypto, which goes through a thread pool.
 */
export function sessionSigner(serverKeys: string[]): Signer {
  // The label keeps these signatures apart from anything else that a server key signs.
  const keys = serverKeys.map((key) => `session ${key}`);
  let loaded: NodeCrypto | undefined;

  const signWith = ({ createHmac }: NodeCrypto, key: string, text: string): string =>
    createHmac('sha256', key).update(text).digest('base64url');

  return {
    async sign(text) {
      loaded ??= await import('node:crypto');
      return signWith(loaded, keys[0] as string, text);
    },
    async digest(text) {
      loaded ??= await import('node:crypto');
      return loaded.hash('sha256', text);
    },
    async verify(text, signature) {
      loaded ??= await import('node:crypto');
      const crypto = loaded;
      return keys.some((key) => isSameSecret(signWith(crypto, key, text), signature));
    },
  };
}
