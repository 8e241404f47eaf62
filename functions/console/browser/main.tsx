import { type FunctionComponent, render, type VNode } from 'preact';
import type { StaffRole } from '../../../shared/operations/roles.ts';
import { isOn } from './api.ts';
import { AuditLogPage } from './audit-log-page.tsx';
import { ImportPage } from './import-page.tsx';
import { KeysPage } from './keys-page.tsx';
import { drafts } from './kit/form.tsx';
import { notice } from './kit/widgets.tsx';
import { addressOf, type Visit } from './navigation.tsx';
import { OverviewPage } from './overview/overview-page.tsx';
import { EditSalePage, NewSalePage } from './sales/sale-editor.tsx';
import { SalePage } from './sales/sale-page.tsx';
import { SalesPage } from './sales/sales-page.tsx';
import { session } from './session.ts';
import { SignInPage } from './sign-in-page.tsx';
import { ShoppersPage } from './support/shoppers-page.tsx';
import { WebhookPage } from './webhooks/webhook-page.tsx';
import { WebhooksPage } from './webhooks/webhooks-page.tsx';

interface Page {
  name: string;
  section: string;
  needs: StaffRole;
  feature: string;
  View: FunctionComponent<Visit>;
}

/** The first page of each section is its link in the masthead. */
const ALL_PAGES: Page[] = [
  { name: '', section: 'Overview', needs: 'viewer', feature: 'operations', View: OverviewPage },
  { name: 'sales', section: 'Sales', needs: 'viewer', feature: 'sales', View: SalesPage },
  { name: 'sale', section: 'Sales', needs: 'viewer', feature: 'sales', View: SalePage },
  { name: 'new-sale', section: 'Sales', needs: 'admin', feature: 'sales', View: NewSalePage },
  { name: 'edit-sale', section: 'Sales', needs: 'admin', feature: 'sales', View: EditSalePage },
  { name: 'shoppers', section: 'Shoppers', needs: 'support', feature: 'sales', View: ShoppersPage },
  { name: 'import', section: 'Import', needs: 'admin', feature: 'catalog', View: ImportPage },
  { name: 'webhooks', section: 'Webhooks', needs: 'admin', feature: 'webhooks', View: WebhooksPage },
  { name: 'webhook', section: 'Webhooks', needs: 'admin', feature: 'webhooks', View: WebhookPage },
  { name: 'keys', section: 'Keys', needs: 'admin', feature: 'operations', View: KeysPage },
  { name: 'audit-log', section: 'Audit log', needs: 'admin', feature: 'operations', View: AuditLogPage },
];
const PAGES = ALL_PAGES.filter(({ feature }) => isOn(feature));

let visits = 0;

function show(signedOutBecause?: string): void {
  const [name, search] = location.hash.slice(2).split('?');
  const page = PAGES.find((each) => each.name === name);
  const query = Object.fromEntries(new URLSearchParams(search));
  const content = session.holder ? contentOf(page, query) : <SignInPage reason={signedOutBecause} />;
  document.title = page && session.holder ? `${page.section} · Breakwater` : 'Breakwater console';
  render([<Masthead current={page?.section} />, <main key={++visits}>{content}</main>], document.body);
  if (!session.holder) drafts.clear();
  scrollTo(0, 0);
}

function contentOf(page: Page | undefined, query: Visit['query']): VNode {
  if (!page) return notice('warn', 'The console has no such page, or its feature is switched off.');
  if (!session.may(page.needs)) return notice('warn', `This page needs a key with the ${page.needs} role.`);
  return <page.View query={query} />;
}

function Masthead({ current }: { current?: string }): VNode {
  const { holder } = session;
  const firsts = PAGES.filter(({ section, needs }, at) => section !== PAGES[at - 1]?.section && session.may(needs));
  const who = holder?.name.startsWith('BREAKWATER_') ? holder.role : `${holder?.name} · ${holder?.role}`;
  return (
    <header class="row masthead">
      <a class="row brand" href="#/">
        <img src="assets/icon.svg" alt="" width={24} />
        Breakwater
      </a>
      <nav class="row sections" aria-label="Sections">
        {firsts.map(({ name, section }) => (
          <a href={addressOf(name)} aria-current={section === current ? 'page' : undefined}>
            {section}
          </a>
        ))}
      </nav>
      <nav class="row end" aria-label="Other">
        {holder && <span class="holder">{who}</span>}
        <a href="docs">API</a>
        <a href={addressOf('')} hidden={!holder} onClick={() => session.end()}>
          Sign out
        </a>
      </nav>
    </header>
  );
}

session.onChange = show;
addEventListener('hashchange', () => show());
document.body.replaceChildren();
show();
