import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { locateText, TEXT_IMPORT, textModule } from './cli/build/text-files.ts';
import { MODES } from './test/support/modes.ts';

// Vite would treat a .css or .js file as a style sheet or as code, so text files get an id that it has no rule for.
const AS_TEXT = '.as-text';

const textFiles = {
  name: 'text-files',
  enforce: 'pre',
  resolveId: (source, importer) =>
    TEXT_IMPORT.test(source) ? `\0${encodeURIComponent(locateText(source, importer))}${AS_TEXT}` : null,
  load: (id) => (id.endsWith(AS_TEXT) ? textModule(decodeURIComponent(id.slice(1, -AS_TEXT.length))) : null),
};

export default defineConfig(({ mode }) => ({
  plugins: [textFiles],
  test: {
    include: [`${MODES[mode] ?? 'test'}/**/*.test.ts`],
    exclude: mode in MODES ? [] : Object.values(MODES).map((dir) => `${dir}/**`),
    globalSetup: 'test/support/global-setup.ts',
    // Tests wait for events, so these only end a test that hangs.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // Tests spend about half their time waiting out leases and bounds. Past eight, they would fill the shared PostgreSQL.
    maxWorkers: Math.min(2 * availableParallelism(), 8),
    // One load run would slow another's stores, and instances rightly send more commands while a store is slow.
    fileParallelism: mode !== 'load',
  },
}));
