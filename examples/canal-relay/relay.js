// Posts Canal's flat JSON messages, one to a line of standard input, to Breakwater. It tries each until it is taken.
import { randomUUID } from 'node:crypto';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { Webhook } from 'standardwebhooks';

const url = `${process.env.BREAKWATER_URL}/v1/admin/changes`;
const signer = new Webhook(process.env.BREAKWATER_CHANGES_SECRET);

async function post(id, body) {
  const now = new Date();
  const headers = {
    'content-type': 'application/json',
    'webhook-id': id,
    'webhook-timestamp': String(Math.floor(now / 1000)),
    'webhook-signature': signer.sign(id, now, body),
  };
  const reply = await fetch(url, { method: 'POST', headers, body, signal: AbortSignal.timeout(10_000) }).catch(
    () => {},
  );
  const text = await reply?.text().catch(() => '');
  if (reply?.status >= 400 && reply.status < 500) throw new Error(`Breakwater refused a message: ${text}`);
  return reply?.ok;
}

for await (const message of createInterface({ input: process.stdin })) {
  const id = randomUUID();
  while (!(await post(id, message))) await sleep(1000);
}
