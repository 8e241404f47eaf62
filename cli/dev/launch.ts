/** What a runtime's launcher is given. */
export interface Launch {
  /** The path of a built bundle. */
  bundle: string;
  /** All that the instance sees of the environment. */
  env: Record<string, string>;
  port: number;
  /** A request to it fires the scheduled function. */
  cronPort: number;
  onOutput?: (text: string) => void;
}
