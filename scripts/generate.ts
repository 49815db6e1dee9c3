// Writes the files that follow from the source. A test fails when one of them is out of date.
import { writeFileSync } from 'node:fs';
import { FROM_SOURCE, installYaml } from './generators/files.ts';

for (const [path, content] of Object.entries(FROM_SOURCE)) writeFileSync(path, await content());
writeFileSync('manifests/install.yaml', installYaml());
