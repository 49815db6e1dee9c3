import {
  BUILT_IN_CATALOGUE,
  type Catalogue,
  extendCatalogue,
} from '../../core/diagnosis/catalogue.ts';
import { ProblemError, messageOf } from '../../core/node/problem.ts';
import { decodeText } from '../../core/node/text.ts';
import { ungzip } from '../../core/profile/unpack.ts';
import { readUserFile, within } from './user-file.ts';

/** The built-in catalogue, with the entries of an operator's YAML or JSON file if there is one. */
export async function loadCatalogue(path: string | null): Promise<Catalogue> {
  if (path === null) return BUILT_IN_CATALOGUE;
  const [bytes, yaml] = await Promise.all([readUserFile(path), import('yaml')]);
  return within(path, () => {
    let lists: unknown[];
    try {
      lists = yaml.parseAllDocuments(decodeText(ungzip(bytes)), { merge: true }).map((document) => {
        if (document.errors[0]) throw document.errors[0];
        // An empty file adds nothing: a chart mounts one when no entries are set.
        return document.toJS() ?? [];
      });
    } catch (error) {
      throw new ProblemError({
        code: 'known-leaks-invalid',
        cause: `The list of known leaks is not YAML or JSON: ${messageOf(error).replace(/:?\n.*/s, '')}.`,
        next: 'See docs/known-leaks.md for the format.',
      });
    }
    return extendCatalogue(BUILT_IN_CATALOGUE, lists.flat());
  });
}
