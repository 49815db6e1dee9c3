import { existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { ALL_PAGES, captures, MANUAL, read, withoutCodeBlocks } from './pages.ts';

/** As GitHub makes them from headings. */
const anchorsOf = (page: string) =>
  captures(withoutCodeBlocks(read(page)), /^#+ (.*)$/gm).map((heading) =>
    heading
      .toLowerCase()
      .replaceAll(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

function holds(link: string, from: string) {
  const [path, anchor] = link.split('#');
  const target = path ? join(dirname(from), path) : from;
  return existsSync(target) && (!anchor || anchorsOf(target).includes(anchor));
}

function linksOf(page: string) {
  const text = withoutCodeBlocks(read(page));
  const links = [...captures(text, /\]\(([^)]+)\)/g), ...captures(text, /src="([^"]+)"/g)];
  return links.filter((link) => !link.startsWith('https://'));
}

test.each(ALL_PAGES)('every link in %s holds', (page) => {
  expect(linksOf(page).filter((link) => !holds(link, page))).toEqual([]);
});

test('a link to a missing page or heading does not hold', () => {
  expect(holds('docs/no-such-page.md', 'README.md')).toBe(false);
  expect(holds('docs/on-call.md#no-such-heading', 'README.md')).toBe(false);
});

test('the README leads to every page', () => {
  expect(['README.md', ...linksOf('README.md')]).toEqual(expect.arrayContaining(MANUAL));
});

test('the source and the chart name only pages that exist', () => {
  const broken = ['src', 'manifests', 'scripts']
    .flatMap((folder) => readdirSync(folder, { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name))
    .flatMap((file) =>
      captures(read(file), /\b(docs\/[\w-]+\.md(?:#[\w-]+)?)/g)
        .filter((link) => !holds(link, 'README.md'))
        .map((link) => `${file}: ${link}`),
    );
  expect(broken).toEqual([]);
});
