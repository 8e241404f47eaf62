// Lets plain Node run the source, as benchmarks do: node --import ./test/support/text-imports.ts FILE
import { registerHooks } from 'node:module';
import { fileURLToPath } from 'node:url';
import { locateText, TEXT_IMPORT, textModule } from '../../cli/build/text-files.ts';

registerHooks({
  resolve(specifier, context, next) {
    if (!TEXT_IMPORT.test(specifier)) return next(specifier, context);
    const source = textModule(locateText(specifier, fileURLToPath(context.parentURL)));
    return { url: `data:text/javascript,${encodeURIComponent(source)}`, shortCircuit: true };
  },
});
