import { expect, test } from 'vitest';
import { createAppLink, withCommandName } from '../../../src/platform/slack/views/app-manifest.ts';

const manifestIn = (link) => JSON.parse(new URL(link).searchParams.get('manifest_json'));

test('the link carries an app that is named after its command', () => {
  const { features, settings } = manifestIn(createAppLink({ command: '/kc-staging' }));
  expect(features.slash_commands[0].command).toBe('/kc-staging');
  expect(features.bot_user.display_name).toBe('kc-staging');
  expect(settings.socket_mode_enabled).toBe(true);
});

test('in HTTP mode, commands, clicks, menus and events all have the address', () => {
  const requestUrl = 'https://bot.example.org/slack/events';
  const manifest = manifestIn(createAppLink({ command: '/kc', requestUrl }));
  expect(JSON.stringify(manifest).split(requestUrl)).toHaveLength(5);
  expect(manifest.settings.socket_mode_enabled).toBe(false);
});

test('only hints are renamed', () => {
  const kept = 'shop/kubelet-check /kubelet-check-x /kubelet-check/y kubelet-check doctor';
  const text = `Try \`/kubelet-check\`, /kubelet-check all or /invite @kubelet-check. ${kept}`;
  expect(withCommandName({ text }, '/kc').text).toBe(
    `Try \`/kc\`, /kc all or /invite @kc. ${kept}`,
  );
});
