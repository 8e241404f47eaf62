import ipaddr from 'ipaddr.js';

/** `loopback` also allows this machine, for development. */
export type AddressPolicy = 'public' | 'loopback';

// A name with no dot, or with one of these endings, is resolved only inside some network.
const INTERNAL_NAME = /^[^.]*$|\.(localhost|local|localdomain|internal|intranet|lan|home|corp|arpa)$/;

/** Why a webhook may not have this address, if it may not. It looks nothing up. */
export function urlRefusal(url: URL, policy: AddressPolicy): string | undefined {
  const host = url.hostname.replace(/^\[|\]$|\.+$/g, '');
  if (url.username !== '' || url.password !== '') return 'must have no user name or password';
  if (policy === 'loopback' && (host === 'localhost' || rangeOf(host) === 'loopback')) return undefined;
  if (url.protocol !== 'https:') return 'must be an https:// address';
  const isPublic = ipaddr.isValid(host) ? isAllowedIp(host, 'public') : !INTERNAL_NAME.test(host);
  return isPublic ? undefined : 'must be a public address';
}

export function isAllowedIp(ip: string, policy: AddressPolicy): boolean {
  const range = rangeOf(ip);
  return range === 'unicast' || (range === 'loopback' && policy === 'loopback');
}

function rangeOf(host: string): string | undefined {
  if (!ipaddr.isValid(host)) return undefined;
  const ip = ipaddr.process(host);
  const range = ip.range();
  // The library calls unassigned IPv6 space unicast, though old ways to embed an IPv4 address lie there.
  return range === 'unicast' && ip.kind() === 'ipv6' && !ip.match(ipaddr.parseCIDR('2000::/3')) ? 'reserved' : range;
}
