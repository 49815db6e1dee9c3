import { freePort } from '../support/free-port.ts';
import { RESTART_NAMESPACE, apply, lab, namespace } from './lab.ts';
import { recordLeak, startLeak } from './leaking-node.ts';
import { fixTurn } from './rotation.ts';

/** Starts a lab of four nodes, of which the first leaks. With LAB_NAME set, that running lab is used as it is. */
export default async function setup() {
  const choice = fixTurn();
  console.info(choice);
  const isOwn = !process.env.LAB_NAME;
  if (isOwn) {
    process.env.LAB_NAME = `kubelab-${process.pid}`;
    process.env.LAB_PORT = String(await freePort());
  }
  const stopRecording = recordLeak();
  const tearDown = async () => {
    stopRecording();
    if (isOwn) await lab(['down']);
    console.info(choice);
  };
  try {
    if (isOwn) await lab(['up', '4']).then(startLeak);
    await apply(namespace(RESTART_NAMESPACE));
  } catch (error) {
    await tearDown();
    throw error;
  }
  return tearDown;
}
