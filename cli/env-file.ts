import { readFileSync } from 'node:fs';
import { parseEnv } from 'node:util';
import { UsageFailure } from './failure.ts';

const FLAG = '--env-file';

/**
 * Loads the file that `--env-file` names, and returns the other arguments. The file wins over the shell, unlike with
 * Node's own flag, so that a command never pairs one environment's database with another's Redis.
 */
export function applyEnvFile(args: string[]): string[] {
  const words = args.flatMap((arg) => (arg.startsWith(`${FLAG}=`) ? [FLAG, arg.slice(FLAG.length + 1)] : arg));
  const at = words.indexOf(FLAG);
  if (at < 0) return args;
  const [, file] = words.splice(at, 2);
  if (!file) throw new UsageFailure(`${FLAG} needs the name of a file.`);
  const settings = parseEnv(readFileSync(file, 'utf8'));
  // These would otherwise win over the file's REDIS_URL.
  if (settings.REDIS_URL) for (const part of ['URL', 'TOKEN']) delete process.env[`UPSTASH_REDIS_REST_${part}`];
  Object.assign(process.env, settings);
  return words;
}
