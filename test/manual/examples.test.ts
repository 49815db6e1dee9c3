// A `slack` or `console` block in the manual is a command and then its answer. Numbers may differ,
// and a line of "…" stands for what is left out.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import {
  APPROVER,
  CHANNEL,
  NON_APPROVER,
  SECOND_APPROVER,
  textOf,
} from '../../src/demo/slack/stand-in.ts';
import { type Demo, startDemo } from '../../src/demo/start-demo.ts';
import { captures, MANUAL, read, withoutCodeBlocks } from './pages.ts';

const manual = MANUAL.map(read).join('\n');

const examples = (language: string, prompt: string) =>
  captures(manual, new RegExp(`^\`\`\`${language}\\n(.*?)\\n\`\`\``, 'gms')).map((block) => {
    const [command, ...shown] = block.split('\n');
    return [command!.replace(prompt, ''), shown] as const;
  });

/** The first column of each table of commands. */
const commandsInTables = (text: string) =>
  captures(text, /^\| After `\/kubelet-check` .*\n((?:\|.*\n)+)/gm)
    .flatMap((table) => captures(table, /^\|([^|]*)/gm))
    .flatMap((cell) => captures(cell, /`([^`]+)`/g));

const commandsInProse = captures(withoutCodeBlocks(manual), /`\/kubelet-check ([^`]+)`/g).filter(
  (command) => !/\b[A-Z]{3,}\b/.test(command),
);

function expectShown(answer: string, shown: readonly string[]) {
  const stable = (lines: readonly string[]) => lines.map((line) => line.replaceAll(/\d+/g, '0'));
  const expected = stable(shown).filter((line) => line !== '…');
  expect(stable(answer.split('\n'))).toEqual(expect.arrayContaining(expected));
}

let demo: Demo;
let asked = 0;

beforeAll(async () => {
  demo = await startDemo();
  await demo.answered();
});
afterAll(() => demo.stop());

async function answerTo(command: string) {
  // People take turns, so that none of them meets the limit on requests.
  const anyone = asked++ % 2 ? NON_APPROVER : SECOND_APPROVER;
  const user = /^(snooze|digest|resume)|--now/.test(command) ? APPROVER : anyone;
  const from = demo.slack.messages.length;
  const answer = () =>
    demo.slack.messages
      .slice(from)
      .filter(({ channel }) => channel === CHANNEL)
      .map(textOf)
      .join('\n\n');
  await demo.slack.command(command, { user });
  await demo.answered();
  await expect.poll(answer).not.toBe('');
  return answer();
}

const NOT_UNDERSTOOD = /(^|\n\n)⚠️|There is no node|was read as a node's name/;

// These come before the commands that change the demo's fleet.
test.each(examples('slack', '/kubelet-check '))('%s answers as shown', async (command, shown) => {
  expectShown(await answerTo(command), shown);
});

test.each(examples('console', '$ kubelet-check '))(
  '%s prints what is shown',
  async (command, shown) => {
    const args = ['dist/cli/main.js', ...command.split(' ')];
    const { stdout } = await promisify(execFile)(process.execPath, args, { env: {} });
    expectShown(stdout, shown);
  },
);

test('help begins with the commands of the page for on-call, in their order', async () => {
  const firstWord = (command: string) => command.split(/[ :,]/)[0];
  const five = commandsInTables(read('docs/on-call.md')).map(firstWord);
  const helped = captures(await answerTo('help'), /^• (.*)/gm).map(firstWord);
  expect(five).toHaveLength(5);
  expect(helped.slice(0, 5)).toEqual(five);
});

test.each([...new Set([...commandsInTables(manual), ...commandsInProse])])(
  '%s is understood',
  async (command) => {
    if (/^auto-restart.* off$/.test(command))
      await answerTo('auto-restart pod-sync-context for 1d');
    expect(await answerTo(command)).not.toMatch(NOT_UNDERSTOOD);
    if (command === 'pause') await answerTo('resume');
  },
);

test.each(['reboot-everything', 'reboot node-1', 'snooze node-1 forever'])(
  '%s would not pass for understood',
  async (command) => expect(await answerTo(command)).toMatch(NOT_UNDERSTOOD),
);
