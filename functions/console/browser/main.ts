import type { StaffRole } from '../../../shared/operations/roles.ts';
import { auditLogPage } from './audit-log-page.ts';
import { importPage } from './import-page.ts';
import { keysPage } from './keys-page.ts';
import { type Content, fill, find, h } from './kit/dom.ts';
import { notice } from './kit/widgets.ts';
import { addressOf, type Visit } from './navigation.ts';
import { overviewPage } from './overview/overview-page.ts';
import { editSalePage, newSalePage } from './sales/sale-editor.ts';
import { salePage } from './sales/sale-page.ts';
import { salesPage } from './sales/sales-page.ts';
import { session } from './session.ts';
import { signInPage } from './sign-in-page.ts';
import { shoppersPage } from './support/shoppers-page.ts';
import { webhookPage } from './webhooks/webhook-page.ts';
import { webhooksPage } from './webhooks/webhooks-page.ts';

interface Page {
  name: string;
  section: string;
  needs: StaffRole;
  draw(visit: Visit): Content;
}

/** The first page of each section is its link in the masthead. */
const PAGES: Page[] = [
  { name: '', section: 'Overview', needs: 'viewer', draw: overviewPage },
  { name: 'sales', section: 'Sales', needs: 'viewer', draw: salesPage },
  { name: 'sale', section: 'Sales', needs: 'viewer', draw: salePage },
  { name: 'new-sale', section: 'Sales', needs: 'admin', draw: newSalePage },
  { name: 'edit-sale', section: 'Sales', needs: 'admin', draw: editSalePage },
  { name: 'shoppers', section: 'Shoppers', needs: 'support', draw: shoppersPage },
  { name: 'import', section: 'Import', needs: 'admin', draw: importPage },
  { name: 'webhooks', section: 'Webhooks', needs: 'admin', draw: webhooksPage },
  { name: 'webhook', section: 'Webhooks', needs: 'admin', draw: webhookPage },
  { name: 'keys', section: 'Keys', needs: 'admin', draw: keysPage },
  { name: 'audit-log', section: 'Audit log', needs: 'admin', draw: auditLogPage },
];

let leaving = new AbortController();

function show(signedOutBecause?: string): void {
  leaving.abort();
  leaving = new AbortController();
  const [name, search] = location.hash.slice(2).split('?');
  const page = PAGES.find((each) => each.name === name);
  const visit = { query: Object.fromEntries(new URLSearchParams(search)), signal: leaving.signal };
  drawMasthead(page?.section);
  document.title = page && session.holder ? `${page.section} · Breakwater` : 'Breakwater console';
  fill(find('main'), session.holder ? contentOf(page, visit) : signInPage(signedOutBecause));
  scrollTo(0, 0);
}

function contentOf(page: Page | undefined, visit: Visit): Content {
  if (!page) return notice('warn', 'The console has no such page.');
  if (!session.may(page.needs)) return notice('warn', `This page needs a key with the ${page.needs} role.`);
  return page.draw(visit);
}

function drawMasthead(current: string | undefined): void {
  const links = PAGES.filter(({ section }, index) => section !== PAGES[index - 1]?.section)
    .filter(({ needs }) => session.may(needs))
    .map(({ name, section }) =>
      h('a', { href: addressOf(name), 'aria-current': section === current && 'page' }, section),
    );
  fill(find('.sections'), links);

  const { holder } = session;
  const signOut = h('a', { href: addressOf('') }, 'Sign out');
  signOut.onclick = () => session.end();
  const who =
    holder &&
    h(
      'span',
      { class: 'holder' },
      holder.name.startsWith('BREAKWATER_') ? holder.role : `${holder.name} · ${holder.role}`,
    );
  fill(find('.aside'), who, h('a', { href: 'docs' }, 'API'), holder && signOut);
}

session.onChange = show;
addEventListener('hashchange', () => show());
show();
