// Verdicts from files and pastes, with no cluster and no store.
