import { type Browser, chromium } from '@playwright/test';
import { cleanUpLater } from './cleanup';
import { programPath } from './programs';

const OFFLINE = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--disable-quic',
  '--no-first-run',
  '--no-proxy-server',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost',
];

/** Headless Chromium that reaches only loopback. It closes with the test file at the latest. */
export async function launchBrowser(): Promise<Browser> {
  const browser = await chromium.launch({ executablePath: programPath('chromium'), args: OFFLINE });
  cleanUpLater(() => browser.close());
  return browser;
}
