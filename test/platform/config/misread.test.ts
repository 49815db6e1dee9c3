import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { loadConfig } from '../../../src/platform/config/config.ts';
import { environmentFor } from '../../../src/platform/config/environment.ts';

function environmentOf(content: string) {
  const folder = mkdtempSync(join(tmpdir(), 'env-file-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, 'env'), content);
  return environmentFor({ envFile: join(folder, 'env') });
}

test.each(['RESTART_SECOND_APPROVER true', 'SLACK_BOT_TOKEN s3cret==', 'xoxb-s3cret', '=s3cret'])(
  'the line %j of an env file is an error that gives its number and not its text',
  (line) => {
    expect(() => environmentOf(`# settings\nFIRST="1\n2"\n${line}\nLAST=1`)).toThrow(
      /^(?!.*s3cret)Line 4 of .*env is not NAME=value/,
    );
  },
);

test.each(['RESTART_SECOND_APPROVER: true', 'A="s3cret\nRESTART_SECOND_APPROVER=true\nB="x"'])(
  'a safeguard is not lost in an env file with %j',
  (text) => {
    expect(environmentOf(text).RESTART_SECOND_APPROVER).toBe('true');
  },
);

test('an env file may have comments, exports, empty values and values of several lines', () => {
  const content = `# a: b\n \nexport A=1 # one\nB=\nC="x: y\nz" # two\r\n  D='it'\nE=it's`;
  expect(environmentOf(content)).toMatchObject({ A: '1', B: '', C: 'x: y\nz', D: 'it', E: "it's" });
  expect(() => environmentFor({ envFile: '.env.example' })).not.toThrow();
});

test.each(['DIGEST_TIMEZONE', 'RESTART_TIMEZONE'])('%s takes no unclear abbreviation', (name) => {
  expect(() => loadConfig({ [name]: 'BST' })).toThrow(new RegExp(`${name}.*Europe/London`));
  for (const zone of ['UTC', 'GMT', 'CET', 'Japan']) {
    expect(() => loadConfig({ [name]: zone })).not.toThrow();
  }
});
