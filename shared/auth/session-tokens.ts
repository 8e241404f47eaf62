// bws_<session id>.<shopper id>.<signature>. The shopper id is percent-encoded, with "~" for "%", as a bearer needs.
const TOKEN = /^(bws_([\da-f]{12})\.([\w~-]{1,3060}))\.([\w-]{43})$/;

export interface SessionRef {
  shopperId: string;
  sessionId: string;
}

/** A signature is 43 characters of base64url. */
export interface Signer {
  sign(text: string): Promise<string>;
  verify(text: string, signature: string): Promise<boolean>;
  /** SHA-256 in hex, under no key. */
  digest(text: string): Promise<string>;
}

/** Redis never sees a signature, so it holds no usable token. */
export async function writeToken(signer: Signer, { shopperId, sessionId }: SessionRef): Promise<string> {
  const escaped = encodeURIComponent(shopperId).replace(/[^\w%-]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`);
  const claim = `bws_${sessionId}.${escaped.replaceAll('%', '~')}`;
  return `${claim}.${await signer.sign(claim)}`;
}

/** Undefined for anything that this shop did not sign. */
export async function readToken(signer: Signer, token: string): Promise<SessionRef | undefined> {
  const [, claim, sessionId = '', escaped = '', signature = ''] = TOKEN.exec(token) ?? [];
  if (claim === undefined || !(await signer.verify(claim, signature))) return undefined;
  return { sessionId, shopperId: decodeURIComponent(escaped.replaceAll('~', '%')) };
}
