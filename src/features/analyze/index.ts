// Verdicts from files and pastes, with no cluster and no store.

// What other features may use.
export { readHostMemory } from './readers/paste.ts';
