import { Fault } from '../runtime/fault.ts';
import type { Runtime } from '../runtime/runtime.ts';
import type { Signer } from '../runtime/signer.ts';
import type { ChallengeKind } from '../sales/queue-terms.ts';
import type { Challenge, EntryInput } from './entry-schema.ts';
import { issueProofOfWork, verifyProofOfWork } from './proof-of-work.ts';
import { turnstileWidget, verifyTurnstile } from './turnstile.ts';

const MAX_IN_FLIGHT = 1000;

type Solution = EntryInput['challenge'];

export function kindOf(solution: Solution): ChallengeKind {
  if (solution === undefined) return 'none';
  return typeof solution === 'string' ? 'turnstile' : 'proof_of_work';
}

/** Bot challenges, each bound to one shopper in one sale. Neither making nor checking one calls a store. */
export class Challenges {
  readonly #signer: Signer;
  readonly #runtime: Runtime;
  /** Turnstile's tokens are checked before the rate limit, so each shopper gets one check at a time. */
  readonly #inFlight = new Set<string>();

  constructor(runtime: Runtime, signer: Signer) {
    this.#signer = signer;
    this.#runtime = runtime;
  }

  async issue(kind: ChallengeKind, saleId: string, shopperId: string): Promise<Challenge> {
    if (kind === 'none') return { kind };
    const binding = this.#bind(kind, saleId, shopperId);
    if (kind === 'turnstile') return { kind, widget: turnstileWidget(this.#runtime.settings, binding) };
    return { kind, challenge: await issueProofOfWork(binding) };
  }

  async verify(solution: NonNullable<Solution>, saleId: string, shopperId: string): Promise<boolean> {
    const binding = this.#bind(kindOf(solution), saleId, shopperId);
    if (typeof solution !== 'string') return verifyProofOfWork(binding, solution);
    if (this.#inFlight.has(binding) || this.#inFlight.size >= MAX_IN_FLIGHT) {
      throw new Fault('overloaded', 'Turnstile is still checking other tokens.');
    }
    this.#inFlight.add(binding);
    const verifying = verifyTurnstile(this.#runtime.settings, binding, solution);
    return this.#runtime.share(verifying.finally(() => this.#inFlight.delete(binding)));
  }

  /** The kind is in it because Turnstile's is shown to the shopper, and that of a proof of work is a secret. */
  #bind(kind: ChallengeKind, saleId: string, shopperId: string): string {
    return this.#signer.sign(`${kind} ${saleId} ${shopperId}`);
  }
}
