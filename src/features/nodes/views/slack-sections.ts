import type { AnyBlock } from '@slack/types';
import { partition } from 'es-toolkit/array';
import { plainText, type Section, type Sentence } from '../../../core/words/sections.ts';
import {
  bold,
  bullets,
  type Line,
  link,
  paragraph,
  preformatted,
  prose,
} from '../../../platform/slack/views/blocks.ts';

// Slack refuses a long message. What does not fit is left out, and the uploaded report has it all.
const MAX_CHARACTERS = 7000;
/** As JSON, for the sections of one kind, so that a long list leaves room for those after it. */
const MAX_SIZE_OF_KIND = 2800;

/** The headline opens the lead's paragraph. */
export function sectionBlocks(headline: Line, sections: readonly Section[]): (AnyBlock | null)[] {
  const sizeByKind = new Map<Section['id'], number>();
  let characters = 0;
  const fitting = (id: Section['id'], sentences: readonly Sentence[]): Line[] =>
    sentences.flatMap((sentence) => {
      const line = toLine(sentence);
      const size = (sizeByKind.get(id) ?? 0) + JSON.stringify(paragraph(line)).length;
      const length = plainText(sentence).length;
      if ((id !== 'lead' && size > MAX_SIZE_OF_KIND) || characters + length > MAX_CHARACTERS)
        return [];
      sizeByKind.set(id, size);
      characters += length;
      return [line];
    });
  const [lead, rest] = partition(sections, ({ id }) => id === 'lead');
  const opening = lead.flatMap(({ sentences }) => sentences);
  return [
    paragraph(headline, ...fitting('lead', opening)),
    ...rest.flatMap(({ id, title, table, sentences }) => {
      const lines = fitting(id, sentences);
      if (title === undefined) return [paragraph(...lines)];
      const heading = paragraph([bold(title)]);
      if (table) return [heading, preformatted(table), paragraph(...lines)];
      return lines.length === 0 ? [] : [heading, bullets(lines)];
    }),
  ];
}

export function toLine(sentence: Sentence): Line {
  return sentence.flatMap((phrase) => {
    if (typeof phrase === 'string') return prose(phrase);
    if (phrase.url) return [link(phrase.url, phrase.text)];
    return [phrase.isBold ? bold(phrase.text) : phrase.text];
  });
}
