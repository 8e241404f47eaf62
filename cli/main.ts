#!/usr/bin/env node
import { explain } from '../functions/diagnostics/finding.ts';
import manifest from '../package.json' with { type: 'json' };
import { BreakwaterError } from '../shared/client/results.ts';
import { Fault } from '../shared/runtime/fault.ts';
import { applyEnvFile } from './env-file.ts';
import { Failure, UsageFailure } from './failure.ts';

interface Command {
  help: string;
  /** Resolves to the exit code. */
  run(args: string[]): Promise<number>;
}

const COMMANDS = new Map<string, [summary: string, load: () => Promise<Command>]>([
  ['dev', ['run the app, Redis and PostgreSQL on this machine', () => import('./commands/dev.ts')]],
  ['serve', ['run the app on Node, with your own stores', () => import('./commands/serve.ts')]],
  ['shield', ['put the page cache and a waiting room before any site', () => import('./commands/shield.ts')]],
  ['room', ['show a waiting room, or change its limits', () => import('./commands/room.ts')]],
  ['migrate', ["bring the database's schema up to date", () => import('./commands/migrate.ts')]],
  ['import', ['send a file of products to a deployment', () => import('./commands/import.ts')]],
  ['doctor', ['check a deployment, and say how to mend it', () => import('./commands/doctor.ts')]],
  ['forecast', ['work out the load and the bill of a drop', () => import('./commands/forecast.ts')]],
  ['rehearse', ['send a crowd to a scratch sale, and audit it', () => import('./commands/rehearse.ts')]],
  ['verify-draw', ["repeat a queue's draw from its public routes", () => import('./commands/verify-draw.ts')]],
  ['disown', ['stop trusting all that is cached, after a restore', () => import('./commands/disown.ts')]],
]);

const HELP = `Usage: breakwater COMMAND [flags]

${Array.from(COMMANDS, ([name, [summary]]) => `  ${name.padEnd(13)}${summary}`).join('\n')}

"breakwater COMMAND --help" lists a command's flags. Each also takes --env-file FILE, with its settings.`;

const asksForHelp = (arg: string): boolean => arg === '--help' || arg === '-h';

function print(text: string): number {
  console.log(text);
  return 0;
}

async function dispatch([name = 'help', ...args]: string[]): Promise<number> {
  if (name === '--version') return print(manifest.version);
  if (name === 'help' || asksForHelp(name)) return print(HELP);
  const command = await COMMANDS.get(name)?.[1]();
  if (!command) throw new UsageFailure(`There is no command "${name}".`);
  return args.some(asksForHelp) ? print(command.help) : command.run(applyEnvFile(args));
}

function report(error: NodeJS.ErrnoException): number {
  if (error instanceof UsageFailure || error.code?.startsWith('ERR_PARSE_ARGS')) {
    console.error(`breakwater: ${error.message}\nAdd --help to see the usage.`);
    return 2;
  }
  // The system's errors have a `syscall`, and PostgreSQL's a `severity`. Only a bug needs its stack trace.
  const isExpected = error instanceof Failure || error instanceof BreakwaterError;
  const explainsItself = isExpected || 'syscall' in error || 'severity' in error;
  if (error instanceof Fault) console.error('breakwater:', explain(error));
  else console.error('breakwater:', explainsItself ? error.message : error);
  return 1;
}

const exitCode = await dispatch(process.argv.slice(2)).catch(report);
// An interrupted command may still have work in flight, so exit as soon as the output is out.
process.stdout.write('', () => process.exit(exitCode));
