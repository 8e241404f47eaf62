import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { LOOPBACK, listen } from './ports.ts';

/** Stands in for Lambda's asynchronous Invoke. Returns the variables that point a function at it. */
export async function serveInvoke(invoke: (event: unknown) => Promise<unknown>): Promise<Record<string, string>> {
  const server = createServer((request, response) => {
    const isAsync = request.headers['x-amz-invocation-type'] === 'Event';
    const isSigned = /^AWS4-HMAC-SHA256 .*\/lambda\/aws4_request/.test(request.headers.authorization ?? '');
    if (!isAsync || !isSigned) return void response.writeHead(403).end();
    json(request)
      .finally(() => response.writeHead(202).end())
      .then(invoke)
      .catch(console.error);
  });
  return {
    AWS_ENDPOINT_URL_LAMBDA: `http://${LOOPBACK}:${await listen(server)}`,
    AWS_LAMBDA_FUNCTION_NAME: 'breakwater-local',
    AWS_REGION: 'local',
    AWS_ACCESS_KEY_ID: 'local',
    AWS_SECRET_ACCESS_KEY: 'local',
  };
}
