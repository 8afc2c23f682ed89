/** Keeps web pages from reaching the server through the proxy, directly or by rebinding a name. */
import type { IncomingMessage } from 'node:http';
import { isIP } from 'node:net';

export interface Allowed {
  /** The address that the proxy listens on. */
  host: string;
  allowHosts: readonly string[];
  allowOrigins: readonly string[];
}

function hostnameOf(host: string): string | undefined {
  const url = `http://${isIP(host) === 6 ? `[${host}]` : host}`;
  return URL.canParse(url) ? new URL(url).hostname.replace(/^\[|\]$/g, '') : undefined;
}

export function isLoopback(name: string): boolean {
  return name === 'localhost' || name === '::1' || /^(::ffff:)?127(\.\d+){3}$/.test(name);
}

/** What the user must know about listening there. */
export function exposure(host: string): string | undefined {
  if (isLoopback(host)) return undefined;
  return `on ${host || 'every address'}, any machine that can reach this one can use the server through the proxy, unencrypted.`;
}

function isOwnHost(host: string, allowed: Allowed): boolean {
  const name = hostnameOf(host);
  if (name === undefined) return false;
  if (isLoopback(name) || [allowed.host, ...allowed.allowHosts].map(hostnameOf).includes(name)) return true;
  // Listening beyond loopback invites the machine's other addresses, and an address cannot be rebound.
  return !isLoopback(allowed.host) && isIP(name) !== 0;
}

/** Why the request may not pass, if it may not. */
export function refusal({ headers }: IncomingMessage, allowed: Allowed): string | undefined {
  const { host, origin } = headers;
  if (host !== undefined && !isOwnHost(host, allowed)) {
    return `Tokenscope's proxy refuses the host ${host}. Start it with --allow-host to accept it.`;
  }
  if (origin === undefined) {
    // A page's images and scripts are fetched with no Origin. To a browser, every port of localhost is the same site.
    const embedded =
      /^(cross|same)-site$/.test(String(headers['sec-fetch-site'])) &&
      headers['sec-fetch-dest'] !== 'document';
    return embedded ? "Tokenscope's proxy refuses requests from other sites." : undefined;
  }
  const origins = [`http://${host ?? ''}`, ...allowed.allowOrigins].map((each) => each.replace(/\/$/, ''));
  if (origins.some((each) => each.toLowerCase() === origin.toLowerCase())) return undefined;
  return `Tokenscope's proxy refuses the origin ${origin}. Start it with --allow-origin to accept it.`;
}

/** Not another machine, and not a browser: the server's own page shares the proxy's origin. */
export function isLocalProgram({ headers, socket }: IncomingMessage): boolean {
  const { remoteAddress = '', localAddress } = socket;
  const fromHere = isLoopback(remoteAddress) || remoteAddress === localAddress;
  return fromHere && headers.origin === undefined && headers['sec-fetch-site'] === undefined;
}
