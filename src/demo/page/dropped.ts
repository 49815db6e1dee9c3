import type { DroppedFile } from './protocol.ts';

/** Twice what the bot reads, so that its own refusal can be seen. Far more would stall the page. */
const MAX_BYTES = 32 * 2 ** 20;

export async function readDropped(files: readonly File[]): Promise<DroppedFile[]> {
  if (files.reduce((sum, { size }) => sum + size, 0) > MAX_BYTES) {
    throw new Error('That is too large for the demo. Run kubelet-check analyze in a terminal.');
  }
  return Promise.all(
    files.map(async (file) => ({ name: file.name, base64: await base64Of(file) })),
  );
}

function base64Of(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve((reader.result as string).replace(/^[^,]*,?/, ''));
    reader.onerror = () => reject(new Error(`${file.name} cannot be read. Is it a folder?`));
    reader.readAsDataURL(file);
  });
}
