// All that the bot runs of the client library. The build replaces this module with a bundle of that
// much, since the library would load every API's generated client with it: 50 MiB and a second of CPU.
export { KubeConfig } from '@kubernetes/client-node';
