import { writeFile } from 'node:fs/promises';
import { createClient } from '../../shared/client/client.ts';
import { targetIn } from '../admin-api.ts';
import { checkDraw } from '../draw-check.ts';
import { UsageFailure } from '../failure.ts';
import { Flags } from '../flags.ts';

export const help = `Usage: breakwater verify-draw SALE [flags]

Repeats a queue's draw from its public routes, and checks the offers against it. It needs no key.

  --commitment HEX  the commitment that you saw before the draw
  --digest HEX      the digest that you saw before the beacon's round
  --round NUMBER    the round that the draw was then waiting for
  --entry ID        find this entry's place in the order
  --out FILE        write the whole order there, one entry's id on each line
  --url URL         the deployment (BREAKWATER_URL, else the running "breakwater dev")
  --data-dir DIR    where that "breakwater dev" keeps its address (.breakwater)`;

export async function run(args: string[]): Promise<number> {
  const flags = new Flags(args, help, { allowPositionals: true });
  const [saleId, ...others] = flags.positionals;
  if (saleId === undefined || others.length > 0) throw new UsageFailure('Name one sale.');

  const client = createClient({ url: targetIn(flags).url, maxPauseMs: 60_000 });
  const { draw, order, offers, skipped, problems } = await checkDraw(client, saleId);
  console.log(`Commitment  ${draw.commitment}\nSecret      ${draw.secret}\nSeed        ${draw.seed}`);
  console.log(`Entries     ${order.length}, drawn at ${draw.drawnAt}\nOffers      ${offers.length}`);
  const beacon = draw.beacon && `round ${draw.beacon.round} of drand, for the list sealed at ${draw.sealedAt}`;
  console.log(`Beacon      ${beacon ?? 'none, so the shop could have known the order beforehand'}`);
  if (skipped > 0) console.log(`Skipped     ${skipped}: they left, the shop removed them, or their items had run out`);
  if (draw.restarts) console.log(`Restarts    ${draw.restarts}: the shop put the start off after it had passed`);
  if (order.length > 0) console.log(`First       ${order.slice(0, 3).join(', ')}`);

  const shown = { ...draw, round: String(draw.beacon?.round) };
  for (const name of ['commitment', 'digest', 'round'] as const) {
    const seen = flags.text(name)?.toLowerCase();
    if (seen !== undefined && seen !== shown[name]) problems.push(`the ${name} is not the one that you saw`);
  }
  const [entry, out] = [flags.text('entry'), flags.text('out')];
  if (entry !== undefined) {
    const place = order.indexOf(entry.toLowerCase()) + 1;
    if (place === 0) problems.push(`entry ${entry} is not in the draw`);
    else console.log(`Your entry  number ${place} of ${order.length}`);
  }
  if (out !== undefined) await writeFile(out, order.map((id) => `${id}\n`).join(''));
  console.log(
    problems.length === 0 ? 'Passed: the order follows from the commitment.' : `Failed: ${problems.join('; ')}.`,
  );
  return problems.length === 0 ? 0 : 1;
}
