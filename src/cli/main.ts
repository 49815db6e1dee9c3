#!/usr/bin/env node
// The program's entry: it reads the command line, and loads only what that command needs.
import Module, { createRequire } from 'node:module';
import { Command, CommanderError, InvalidArgumentError, Option } from 'commander';
import { problemOf } from '../core/node/problem.ts';
import { CONDITION_NAMES, parseConditions } from '../features/nodes/fail-on.ts';
import type { Terminal } from '../features/nodes/terminal.ts';
import type { ScanFlags } from '../features/sweep/scan-cli.ts';
import { printable } from '../platform/cli/terminal-text.ts';
import type { SettingFlags } from '../platform/config/environment.ts';
import type { Env } from '../platform/config/read-settings.ts';
import type { Config } from '../platform/config/types.ts';

const EXIT_ERROR = 2;
const { version } = createRequire(import.meta.url)('../../package.json') as { version: string };

const program = new Command('kubelet-check')
  .description("Finds what is eating a node's memory, and safely restarts leaking kubelets.")
  .version(version)
  .addHelpText(
    'after',
    '\nExit status: 1 if a kubelet leaks; else 2 on an error or unknown; else 0.',
  )
  .showHelpAfterError('(--help shows the usage)')
  .option('--kubeconfig <file>', 'the kubeconfig to use, in place of KUBECONFIG')
  .option('--context <name>', 'the one context to use, in place of CLUSTERS')
  .configureHelp({ showGlobalOptions: true })
  .exitOverride();

const json = new Option('--json', 'print JSON');
const envFile = new Option('--env-file <file>', 'read settings from this file too');
const knownLeaks = new Option('--known-leaks <file>', 'add leaks to the catalogue');
const report = new Option('--report <dir>', 'also write a Markdown report and pictures there');

const failOn = new Option('--fail-on <list>', `also exit with 1 on: ${CONDITION_NAMES}`).argParser(
  parseConditions,
);
const profiles = new Option(
  '--profiles <count>',
  'the most kubelets to take profiles of (default: 100)',
).argParser(wholeNumber);

function wholeNumber(text: string): number {
  if (/^\d+$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a whole number.');
}

/** The flags of each command are declared beside it, and typed by the function that takes them. */
function run(
  command: Command,
  action: (args: [string, string], flags: never) => Promise<number>,
): void {
  command.action(async () => {
    process.exitCode = await action(command.args as [string, string], command.optsWithGlobals());
  });
}

async function envOf(flags: SettingFlags): Promise<Env> {
  return (await import('../platform/config/environment.ts')).environmentFor(flags);
}

async function configOf(flags: SettingFlags): Promise<Config> {
  const { loadConfig } = await import('../platform/config/config.ts');
  return loadConfig(await envOf(flags), flags.context);
}

async function onClusters(
  flags: SettingFlags,
  work: (terminal: Terminal) => Promise<number>,
): Promise<number> {
  const { withTerminal } = await import('../features/nodes/terminal.ts');
  return withTerminal(await configOf(flags), work);
}

run(program.command('serve').description('run the bot').addOption(envFile), async (_, flags) => {
  const config = await configOf(flags);
  return (await import('./serve.ts')).serve(config);
});

run(
  program
    .command('demo')
    .description('run the bot against a local Slack stand-in, with no accounts')
    .option('--port <port>', "the page's port", wholeNumber),
  async (_, flags: SettingFlags & { port?: number }) => {
    const { kubeconfig, context, port } = flags;
    const { demo, onWait } = await import('./demo.ts');
    // Only a flag selects a real cluster: a KUBECONFIG that happens to be set must not.
    const real = kubeconfig || context ? { context, env: await envOf(flags), onWait } : undefined;
    return demo({ port, real });
  },
);

run(
  program
    .command('doctor')
    .description('check the set-up and say how to mend it')
    .option(
      '--try-direct',
      "dial three nodes' addresses, to see if KUBELET_ACCESS=direct reaches them",
    )
    .addOption(envFile),
  async (_, flags: SettingFlags) => {
    const { examine } = await import('../features/doctor/index.ts');
    const { doctor } = await import('../features/doctor/doctor-cli.ts');
    return doctor(await examine(await envOf(flags), flags));
  },
);

run(
  program
    .command('slack-app')
    .description('print the link that creates the Slack app, named after SLACK_COMMAND')
    .option('--json', 'print its manifest')
    .option('--files', 'let the bot read the files that people send it')
    .option('--request-url <url>', 'for HTTP mode: the address of /slack/events')
    .addOption(envFile),
  async (_, flags) =>
    (await import('./slack-app.ts')).slackApp((await configOf(flags)).SLACK_COMMAND, flags),
);

run(
  program
    .command('check <node>')
    .description("diagnose one node, by its name or address, a pod's, or an alert's text")
    .allowExcessArguments()
    .addOption(json)
    .addOption(report)
    .addOption(failOn)
    .addOption(knownLeaks),
  async (words, flags) => {
    const { check } = await import('../features/check/check-cli.ts');
    return onClusters(flags, (terminal) => check(terminal, words.join(' '), flags));
  },
);

run(
  program
    .command('inspect [node]')
    .description('see what holds the memory outside the pods, from a pod; needs INSPECT_NODES=true')
    .addOption(json)
    .addOption(new Option('--script', 'print what it runs, for a shell').conflicts('json')),
  async ([node], flags: SettingFlags & { json?: boolean; script?: boolean }) => {
    if (flags.script) {
      process.stdout.write(`${(await import('../features/inspect/script.ts')).SCRIPT}\n`);
      return 0;
    }
    if (!node) program.error('error: name a node, or ask for --script');
    const { inspect } = await import('../features/inspect/inspect-cli.ts');
    return onClusters(flags, (terminal) => inspect(terminal, node, flags));
  },
);

run(
  program
    .command('scan')
    .description('diagnose every kubelet')
    .option('-l, --selector <selector>', 'only the nodes with these labels')
    .addOption(json)
    .addOption(new Option('--csv', 'print CSV').conflicts('json'))
    .addOption(profiles)
    .addOption(failOn)
    .addOption(knownLeaks),
  async (_, flags: SettingFlags & ScanFlags) => {
    const { scan } = await import('../features/sweep/scan-cli.ts');
    return onClusters(flags, (terminal) => scan({ ...flags, ...terminal }));
  },
);

const LISTS = [
  ['evictions', 'list recent evictions and OOM kills, with their causes'],
  ['reservations', 'compare what each pool reserves with what its daemons use'],
  ['versions', 'list the versions of kubelets and runtimes, with their known leaks'],
] as const;

for (const [name, description] of LISTS) {
  run(
    program
      .command(name)
      .description(description)
      .addOption(json)
      .addOption(profiles)
      .addOption(knownLeaks),
    async (_, flags) => {
      const { printList } = await import('../features/lists/list-cli.ts');
      return onClusters(flags, (terminal) => printList(terminal, name, flags));
    },
  );
}

run(
  program.command('capture <node> <dir>').description("save a kubelet's snapshot as DIR/TIME/"),
  async ([node, dir], flags) => {
    const { capture } = await import('../features/analyze/capture-cli.ts');
    return onClusters(flags, (terminal) => capture(terminal, node, dir));
  },
);

run(
  program
    .command('analyze <paths...>')
    .description('diagnose from profiles, dumps, tables, folders or archives; - is standard input')
    .option('--node <name>', 'the node to judge, of several')
    .addOption(json)
    .addOption(report)
    .addOption(failOn)
    .addOption(knownLeaks),
  async (paths, flags: SettingFlags) => {
    // Most of its time is loading. From Node 22 on, a later run reuses what this one compiles.
    (Module as { enableCompileCache?: () => unknown }).enableCompileCache?.();
    const { analyze } = await import('../features/analyze/analyze-cli.ts');
    const knownLeaks = flags.knownLeaks ?? (process.env.KNOWN_LEAKS_FILE || undefined);
    return analyze(paths, { ...flags, knownLeaks });
  },
);

run(
  program
    .command('top <file>')
    .description('show what `go tool pprof -top` shows')
    .option('--sample-index <name>', 'such as inuse_objects')
    .option('--base <file>', 'subtract this profile')
    .addOption(json),
  async ([file], flags) => (await import('../features/analyze/top-cli.ts')).top(file, flags),
);

run(
  program.command('audit').description('export the audit trail').addOption(json).addOption(envFile),
  async (_, flags: SettingFlags & { json?: boolean }) => {
    const { audit, withAuditLog } = await import('../features/restarts/audit-cli.ts');
    return withAuditLog(await configOf({ envFile: flags.envFile }), (trail) => audit(trail, flags));
  },
);

// `| head` closes the pipe early, which is no error. The command goes on, to its true exit status.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') process.exit(EXIT_ERROR);
});

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : EXIT_ERROR;
  } else {
    const { cause, next } = problemOf(error);
    const lines = `kubelet-check: ${cause}\n${next}`.split('\n').map(printable);
    process.stderr.write(`${lines.join('\n')}\n`);
    process.exitCode = EXIT_ERROR;
  }
}
