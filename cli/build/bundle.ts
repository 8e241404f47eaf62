import { mkdir, rename, writeFile } from 'node:fs/promises';
import { builtinModules } from 'node:module';
import { dirname } from 'node:path';
import { type BuildOptions, build, type Plugin } from 'esbuild';
import { locateText, projectDir, TEXT_IMPORT, textModule } from './text-files.ts';

const textFiles: Plugin = {
  name: 'text-files',
  setup(plugin) {
    const namespace = 'text';
    plugin.onResolve({ filter: TEXT_IMPORT }, ({ path, importer }) => ({
      path: locateText(path, importer),
      namespace,
    }));
    plugin.onLoad({ filter: TEXT_IMPORT, namespace }, ({ path }) => ({ contents: textModule(path) }));
  },
};

// pg is CommonJS and requires Node's modules, which an ES module can only do with a `require` of its own.
const requireFrom = (base: string): BuildOptions['banner'] => ({
  js: `import { createRequire as makeRequire } from 'node:module'; const require = makeRequire(${base});`,
});

// Less to parse at a cold start. Names stay, and lines stay short, so that a stack trace can still be read.
const COMPACT = { minifyWhitespace: true, minifySyntax: true, lineLimit: 200 };

const PLATFORMS = {
  node: {
    ...COMPACT,
    platform: 'node',
    target: 'node20',
    external: ['pg-native'],
    banner: requireFrom('import.meta.url'),
  },
  workers: {
    ...COMPACT,
    platform: 'neutral',
    target: 'es2024',
    conditions: ['workerd', 'worker', 'browser'],
    mainFields: ['module', 'main'],
    external: ['pg-native', 'cloudflare:*', 'node:*', ...builtinModules],
    banner: requireFrom("'/'"),
  },
  library: { platform: 'neutral', target: 'es2023', packages: 'external' },
} satisfies Record<string, BuildOptions>;

/** Runs esbuild for a platform. Files appear whole, so that a build cannot trip an instance that is starting. */
export async function bundle(platform: keyof typeof PLATFORMS, options: BuildOptions): Promise<void> {
  const { outputFiles } = await build({
    absWorkingDir: projectDir,
    bundle: true,
    format: 'esm',
    plugins: [textFiles],
    logLevel: 'warning',
    ...PLATFORMS[platform],
    ...options,
    write: false,
  });
  for (const { path, contents, text } of outputFiles) {
    const unfinished = `${path}.${process.pid}`;
    await mkdir(dirname(path), { recursive: true });
    await writeFile(unfinished, contents, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
    await rename(unfinished, path);
  }
}
