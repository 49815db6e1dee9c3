import { readdirSync, readFileSync } from 'node:fs';

const pagesIn = (folder: string) =>
  readdirSync(folder)
    .filter((name) => name.endsWith('.md'))
    .map((name) => `${folder}/${name}`);

export const read = (path: string) => readFileSync(path, 'utf8');

export const MANUAL = ['README.md', ...pagesIn('docs')];

export const ALL_PAGES = [
  ...MANUAL,
  'CHANGELOG.md',
  ...['bench', 'bench/eval', 'recordings', 'test/released'].flatMap(pagesIn),
];

export const captures = (text: string, pattern: RegExp) =>
  [...text.matchAll(pattern)].map(([, captured]) => captured!);

export const withoutCodeBlocks = (text: string) => text.replaceAll(/^```.*?^```/gms, '');
