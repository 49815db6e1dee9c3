// What app.ts wires. It is loaded only by the commands that talk to Slack.
export { checkSlack } from '../../features/doctor/check-slack.ts';
export { connectOrGoOn, createConnection, homeOf } from './connection.ts';
export { downloader } from '../../features/analyze/dropped-files.ts';
export { FloodGuard } from './flood-guard.ts';
export { listen } from './listen.ts';
export { ThreadKeeper } from '../../features/restarts/slack/thread-keeper.ts';
export { RestartMessages } from '../../features/restarts/slack/restart-messages.ts';
export { SlackPeople } from './slack-people.ts';
export { SlackPublisher } from '../../features/incidents/slack-publisher.ts';
export { openSlackWire } from './web-client.ts';
