import type { EntryRecord } from './entry-schema.ts';

/** `title` names the entry's items. A guest who has left an `email` has a `resumeUrl`. */
type EntryNews = EntryRecord & { title: string; resumeUrl: string | null };

export const QUEUE_EVENTS = {
  'entry.offered': {} as EntryNews,
  'entry.missed': {} as EntryNews,
  'entries.lost': {} as { saleId: string; entries: Pick<EntryRecord, 'id' | 'shopperId' | 'reason'>[] },
};
