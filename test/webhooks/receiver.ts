import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { Webhook } from 'standardwebhooks';
import { eventually } from '../support/eventually.ts';

/** Lets an instance send to receivers on this machine, as `dev` does. */
export const LOOPBACK_WEBHOOKS = { BREAKWATER_WEBHOOK_ADDRESSES: 'loopback' };

/** A receiver on loopback. `answer` is given each request, and resolves to a status or to `[status, headers]`. */
export async function startReceiver(answer = (_request): unknown => 204) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const body = await text(incoming);
    const { headers, url } = incoming;
    const request = { url, headers, body, id: headers['webhook-id'], message: JSON.parse(body || 'null') };
    requests.push(request);
    const [status, fields] = [await receiver.answer(request)].flat();
    response.writeHead(status, fields).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const receiver = {
    url: `http://127.0.0.1:${server.address().port}/hook`,
    answer,
    requests,
    /** Resolves to the request with this number, counted from 1. */
    nth: (count: number) => eventually(() => requests[count - 1] ?? false, { timeoutMs: 30_000 }),
    async [Symbol.asyncDispose]() {
      server.close();
      server.closeAllConnections();
    },
  };
  return receiver;
}

/** Returns the message, or throws, as a shop's own receiver would. */
export const verify = (secret: string, { body, headers }) => new Webhook(secret).verify(body, headers);
