import { chromium } from 'playwright-core';
import { findProgram } from '../support/programs.ts';

const FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

export function launchChromium() {
  const executablePath = findProgram('chromium');
  if (!executablePath) throw new Error('There is no chromium on the PATH.');
  return chromium.launch({ executablePath, args: FLAGS });
}

export async function type(page, text) {
  const input = page.getByRole('textbox', { name: 'Command' });
  await input.fill(`/kubelet-check ${text}`);
  await input.press('Enter');
}

export function button(scope, name) {
  return scope.getByRole('button', { name, exact: true });
}
