import type { Signer } from '../runtime/signer.ts';
import type { Stores } from '../stores.ts';
import { Sessions } from './sessions.ts';
import { ShopperScripts } from './shopper-scripts.ts';
import { type TokenVerifier, tokenVerifier } from './shopper-tokens.ts';

/** How a shopper proves who they are. */
export interface Auth {
  tokens: { verify: TokenVerifier };
  sessions: Sessions;
  scripts: ShopperScripts;
}

export function createAuth(stores: Stores, signer: Signer): Auth {
  const sessions = new Sessions(stores, signer);
  return {
    tokens: { verify: tokenVerifier(stores.runtime, signer, sessions) },
    sessions,
    scripts: new ShopperScripts(stores, sessions),
  };
}
