// A shop's `setup`, and the entry points that the tests bundle around it.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { bundle } from '../../cli/build/bundle.ts';
import { projectDir } from '../../cli/build/text-files.ts';

const SETUP = `
  import { HTTPException } from 'hono/http-exception';
  function setup(services, app) {
    app.use('*', async (c, next) => {
      if (c.req.header('Member') !== 'yes') throw new HTTPException(403, { message: 'Members only' });
      c.header('Seen-Before', 'yes');
      if (c.req.method === 'PUT') c.header('Seen-Title', (await c.req.json()).title);
      await next();
      c.header('Seen-After', String(c.res.status));
    });
    app.post('/own', (c) => c.text('Ours'));
  }`;

const ENTRY_POINTS = {
  workers: `import { createWorker } from './functions/worker.ts'; export default createWorker({ setup });`,
  lambda: `import { createLambda } from './functions/lambda.ts'; export const { handler, scheduled } = createLambda({ setup });`,
  node: `import { startServer as start } from './functions/node.ts';
    export const startServer = (options) => start({ ...options, setup });`,
};

export async function bundleMembersShop(runtime: string, dir: string): Promise<string> {
  const outfile = join(dir, `${runtime}.js`);
  writeFileSync(join(dir, 'package.json'), '{"type": "module"}');
  const stdin = { contents: `${SETUP}\n${ENTRY_POINTS[runtime]}`, resolveDir: projectDir };
  await bundle(runtime === 'workers' ? 'workers' : 'node', { stdin, outfile });
  return outfile;
}
