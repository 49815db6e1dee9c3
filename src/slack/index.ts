// What app.ts wires. It is loaded only by the commands that talk to Slack.
export { checkSlack } from './check-slack.ts';
export { connectOrGoOn, createConnection, homeOf } from './connection.ts';
export { downloader } from './dropped-files.ts';
export { FloodGuard } from './flood-guard.ts';
export { listen } from './listen.ts';
export { ThreadKeeper } from './thread-keeper.ts';
export { RestartMessages } from './restart-messages.ts';
export { SlackPeople } from './slack-people.ts';
export { SlackPublisher } from './slack-publisher.ts';
export { openSlackWire } from './web-client.ts';
