// Verdicts from files and pastes, with no cluster and no store.
export { readHostMemory } from './readers/paste.ts';
