// The program behind one local Lambda or Node instance: host.js RUNTIME BUNDLE PORT CRON_PORT
import { createServer } from 'node:http';
import { pathToFileURL } from 'node:url';
import { serveFunctionUrl } from './function-url.ts';
import { serveInvoke } from './lambda-invoke.ts';
import { LOOPBACK, listen } from './ports.ts';

type Scheduled = () => Promise<unknown>;

async function hostLambda(bundleUrl: string, port: number): Promise<Scheduled> {
  // An asynchronous invocation does not hold up requests on AWS, so it gets a copy of the module to itself.
  Object.assign(process.env, await serveInvoke(async (event) => (await import(`${bundleUrl}?async`)).handler(event)));
  const { handler } = await import(bundleUrl);
  await listen(serveFunctionUrl(handler), port);
  // On AWS the schedule is a second function, so it gets a second copy of the module, with memory of its own.
  return async () => (await import(`${bundleUrl}?scheduled`)).scheduled();
}

async function hostNode(bundleUrl: string, port: number): Promise<Scheduled> {
  const { startServer } = await import(bundleUrl);
  const server = await startServer({ port, host: LOOPBACK, env: process.env, cron: false });
  return () => server.scheduled();
}

const [runtime, bundle = '', port, cronPort] = process.argv.slice(2);
const scheduled = await (runtime === 'lambda' ? hostLambda : hostNode)(pathToFileURL(bundle).href, Number(port));
const cron = createServer((_request, response) =>
  scheduled().then(
    () => response.end(),
    (error) => response.writeHead(500).end(String(error)),
  ),
);
await listen(cron, Number(cronPort));
console.log('serving');
