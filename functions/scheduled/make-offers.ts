import type { Services } from '../services.ts';

export async function makeOffers({ queue }: Services): Promise<object> {
  return (await queue()).offers.makeOnSchedule();
}
