import type { Delivery } from '../../shared/webhooks/dispatcher.ts';
import type { Services } from '../services.ts';

export function deliverWebhooks({ webhooks }: Services): Promise<Delivery> {
  return webhooks.run();
}
