import { freePort } from '../support/free-port.ts';
import { RESTART_NAMESPACE, apply, lab, namespace, sleeper } from './lab.ts';

const LEAKING_PODS = 70;

/**
 * Starts a lab of four nodes. node-1 leaks from the start, so that its leak grows while the other
 * files use node-2 to node-4. With LAB_NAME set, that running lab is used as it is.
 */
export default async function setup() {
  if (process.env.LAB_NAME) {
    await apply(namespace(RESTART_NAMESPACE));
    return undefined;
  }
  process.env.LAB_NAME = `kubelab-${process.pid}`;
  process.env.LAB_PORT = String(await freePort());
  const down = async () => {
    await lab(['down']);
  };
  try {
    await lab(['up', '4']);
    await lab(['leak', 'node-1']);
    const pods = Array.from({ length: LEAKING_PODS }, (_, i) => sleeper(`load-${i}`, 'node-1'));
    await apply(namespace(RESTART_NAMESPACE), ...pods);
  } catch (error) {
    await down();
    throw error;
  }
  return down;
}
