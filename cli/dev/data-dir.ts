import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Failure } from '../failure.ts';

const SECRETS = ['adminKey', 'serverKey', 'redisToken', 'redisPassword', 'postgresPassword'] as const;
export type Secrets = Record<(typeof SECRETS)[number], string>;

/** How other commands reach a `dev` that is running. */
export interface Running {
  pid: number;
  urls: string[];
  env: Record<string, string>;
}

/** The folder in which `dev` keeps its stores' data and its generated keys. */
export class DataDir {
  readonly path: string;
  readonly #runningFile: string;

  constructor(path = '.breakwater') {
    this.path = resolve(path);
    this.#runningFile = join(this.path, 'running.json');
  }

  /** Made on first use, along with the folder. */
  secrets(): Secrets {
    const file = join(this.path, 'keys.json');
    if (!existsSync(file)) {
      const isNew = mkdirSync(this.path, { recursive: true, mode: 0o700 }) !== undefined;
      if (isNew) writeFileSync(join(this.path, '.gitignore'), '*\n');
      writePrivately(file, Object.fromEntries(SECRETS.map((name) => [name, randomBytes(24).toString('hex')])));
    }
    return readJson(file);
  }

  running(): Running | undefined {
    const running = existsSync(this.#runningFile) ? readJson<Running>(this.#runningFile) : undefined;
    return running && isAnotherLiveProcess(running.pid) ? running : undefined;
  }

  /** Returns the function that takes the announcement back. */
  announce(running: Omit<Running, 'pid'>): () => void {
    writePrivately(this.#runningFile, { pid: process.pid, ...running });
    return () => rmSync(this.#runningFile, { force: true });
  }
}

function writePrivately(file: string, content: object): void {
  writeFileSync(`${file}.new`, `${JSON.stringify(content, null, 2)}\n`, { mode: 0o600 });
  renameSync(`${file}.new`, file);
}

function readJson<Content>(file: string): Content {
  try {
    return JSON.parse(readFileSync(file, 'utf8'));
  } catch (cause) {
    throw new Failure(`${file} is damaged or cannot be read. Mend it, or choose another --data-dir.`, { cause });
  }
}

function isAnotherLiveProcess(pid: number): boolean {
  try {
    return pid !== process.pid && process.kill(pid, 0);
  } catch {
    return false;
  }
}
