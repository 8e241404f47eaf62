import type { Services } from '../services.ts';

export async function reconcilePayments({ payments }: Services): Promise<object> {
  return (await (await payments.stripe())?.reconcile()) ?? {};
}
