import { createChallenge, solveChallenge, verifySolution } from 'altcha-lib';
import { deriveKey } from 'altcha-lib/algorithms/web/pbkdf2';
import type { ProofOfWork, SolvedProofOfWork } from './entry-schema.ts';

/** Making a challenge takes one derivation, solving it a thousand on average, and checking it none. */
const ITERATIONS = 5000;
const MAX_COUNTER = 2000;
const LIFE_MS = 600_000;

/** `secret` belongs to one shopper in one sale, so a solution is of no use to another, and needs no record. */
export function issueProofOfWork(secret: string): Promise<ProofOfWork> {
  const [random = 0] = crypto.getRandomValues(new Uint32Array(1));
  return createChallenge({
    algorithm: 'PBKDF2/SHA-256',
    cost: ITERATIONS,
    counter: random % MAX_COUNTER,
    deriveKey,
    expiresAt: new Date(Date.now() + LIFE_MS),
    ...signaturesUnder(secret),
  });
}

export async function verifyProofOfWork(secret: string, solved: SolvedProofOfWork): Promise<boolean> {
  return (await verifySolution({ ...solved, deriveKey, ...signaturesUnder(secret) })).verified;
}

/** For the client. Throws the signal's reason if it aborts. */
export async function solveProofOfWork(challenge: ProofOfWork, signal?: AbortSignal): Promise<SolvedProofOfWork> {
  const controller = signal && { signal, abort: (): void => {} };
  const solution = await solveChallenge({ challenge, deriveKey, controller, timeout: LIFE_MS });
  signal?.throwIfAborted();
  if (solution === null) throw new Error('The proof of work was not solved before it expired.');
  return { challenge, solution };
}

function signaturesUnder(secret: string): { hmacSignatureSecret: string; hmacKeySignatureSecret: string } {
  return { hmacSignatureSecret: `challenge ${secret}`, hmacKeySignatureSecret: `solution ${secret}` };
}
