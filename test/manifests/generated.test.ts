import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { FROM_SOURCE, installYaml } from '../../scripts/generators/files.ts';
import { SCOPES } from '../../src/platform/slack/views/app-manifest.ts';
import { findProgram } from '../support/programs.ts';

const read = (path) => readFileSync(path, 'utf8');

test.each(Object.keys(FROM_SOURCE))('%s is up to date (npm run generate)', async (path) => {
  expect(read(path)).toBe(await FROM_SOURCE[path]());
});

test.skipIf(!findProgram('helm'))('install.yaml is up to date (npm run generate)', () => {
  const objects = (text) => parseAllDocuments(text).map((document) => document.toJS());
  expect(objects(read('manifests/install.yaml'))).toEqual(objects(installYaml()));
});

test("the chart has the package's version", () => {
  const { version } = JSON.parse(read('package.json'));
  expect(parse(read('manifests/chart/Chart.yaml'))).toMatchObject({ version, appVersion: version });
});

test('the Slack app asks for the scopes that doctor checks, and no more', () => {
  expect(parse(read('manifests/slack-app.yaml')).oauth_config.scopes).toEqual({ bot: SCOPES });
});
