// All that the bot runs of the client library. The build leaves out the rest, so the tests load the
// built file in place of this one.
export { KubeConfig } from '@kubernetes/client-node';
