import { RUNTIMES } from '../dev/instance.ts';
import { Flags } from '../flags.ts';
import { warningsFor } from '../forecast/limits.ts';
import { type Drop, type Forecast, forecast } from '../forecast/model.ts';

export const help = `Usage: breakwater forecast --visitors N --units N --runtime NAME [flags]

Works out the load and the bill of a drop with a queue, and names the limits that it would hit. It calls nothing.

  --visitors N            how many view the product, enter and wait
  --units N               how many of them can buy
  --runtime NAME          workers, lambda or node
  --cdn                   Workers Cache or CloudFront answers the polls
  --wait-seconds N        visitors come evenly during this time before the start (300)
  --pay-seconds N         how long a winner takes to pay (120)
  --offer-seconds N       the queue's offerSeconds (60)
  --offers-per-second N   the queue's offersPerSecond (20)
  --instances N           how many share the crowd (as many as the peak takes)
  --json                  print the figures as JSON`;

export async function run(args: string[]): Promise<number> {
  const flags = new Flags(args, help);
  const drop: Drop = {
    runtime: flags.oneOf('runtime', RUNTIMES),
    visitors: flags.integer('visitors', 1, 100_000_000),
    units: flags.integer('units', 1, 1_000_000),
    hasCdn: flags.has('cdn'),
    waitSeconds: flags.integer('wait-seconds', 1, 86_400, 300),
    paySeconds: flags.integer('pay-seconds', 0, 86_400, 120),
    offerSeconds: flags.integer('offer-seconds', 1, 259_200, 60),
    offersPerSecond: flags.integer('offers-per-second', 1, 100_000, 20),
    instances: flags.has('instances') ? flags.integer('instances', 1, 100_000) : undefined,
  };
  const figures = forecast(drop);
  const warnings = warningsFor(drop, figures);
  if (flags.has('json')) console.log(JSON.stringify({ ...figures, warnings }, null, 2));
  else console.log([...describe(drop, figures), ...warnings.map((warning) => `Warning      ${warning}`)].join('\n'));
  return 0;
}

function describe({ runtime, hasCdn }: Drop, figures: Forecast): string[] {
  const shown = (name: keyof Forecast): string | undefined => figures[name]?.toLocaleString('en');
  const reaching = hasCdn ? `, of which ${shown('peakInvocationsPerSecond')} pass the CDN` : '';
  return [
    `Requests     ${shown('requests')} in ${shown('seconds')} s, and ${shown('peakRequestsPerSecond')} a second at the peak${reaching}`,
    `Instances    ${shown('instances')}, with ${shown('connections') ?? "Hyperdrive's"} connections to PostgreSQL`,
    `Commands     ${shown('redisCommands')}, and ${shown('peakCommandsPerSecond')} a second at the peak`,
    `Statements   ${shown('statements')}, and ${shown('peakStatementsPerSecond')} a second at the peak`,
    `Bill         $${figures.dollars.toFixed(2)} at list prices, without PostgreSQL${runtime === 'node' ? ' or your servers' : ''}`,
  ];
}
