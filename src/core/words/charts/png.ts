import { createRequire } from 'node:module';
import { Resvg } from '@resvg/resvg-js';

// Shipped fonts make every machine draw alike, and a container image has none of its own.
const FONT_FILES = ['DejaVuSans', 'DejaVuSans-Bold', 'DejaVuSansMono', 'DejaVuSansMono-Bold'].map(
  (name) => createRequire(import.meta.url).resolve(`dejavu-fonts-ttf/ttf/${name}.ttf`),
);

/** At twice the size, to stay sharp when someone zooms in on a phone. */
export function toPng(svg: string): Uint8Array {
  const font = { loadSystemFonts: false, fontFiles: FONT_FILES };
  return new Resvg(svg, { font, fitTo: { mode: 'zoom', value: 2 } }).render().asPng();
}
