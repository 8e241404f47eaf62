export interface Winners {
  bots: number;
  people: number;
}

/** What the page is told about a crowd. */
export interface Progress {
  state: 'running' | 'done' | 'failed';
  bots: number;
  people: number;
  sent: number;
  /** Requests that got a 5xx or no reply. */
  failures: number;
  winners: Record<'queued' | 'unqueued', Winners>;
  isAuditClean?: boolean;
  error?: string;
}
