import { defineConfig } from 'vitest/config';
import { locateText, TEXT_IMPORT, textModule } from './cli/build/text-files.ts';

// Vite would treat a .css or .js file as a style sheet or as code, so text files get an id that it has no rule for.
const AS_TEXT = '.as-text';

const textFiles = {
  name: 'text-files',
  enforce: 'pre',
  resolveId: (source, importer) =>
    TEXT_IMPORT.test(source) ? `\0${encodeURIComponent(locateText(source, importer))}${AS_TEXT}` : null,
  load: (id) => (id.endsWith(AS_TEXT) ? textModule(decodeURIComponent(id.slice(1, -AS_TEXT.length))) : null),
};

// These need Chromium, Varnish or the package registry, so each runs only under its own `--mode`.
const SEPARATE = { browser: 'test/browser', cdn: 'test/cdn', install: 'test/package/installed' };

export default defineConfig(({ mode }) => ({
  plugins: [textFiles],
  test: {
    include: [`${SEPARATE[mode] ?? 'test'}/**/*.test.ts`],
    exclude: mode in SEPARATE ? [] : Object.values(SEPARATE).map((dir) => `${dir}/**`),
    globalSetup: 'test/support/global-setup.ts',
    // Tests wait for events, so these only end a test that hangs.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    maxWorkers: '100%',
  },
}));
