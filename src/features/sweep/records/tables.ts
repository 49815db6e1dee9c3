import type { TablesOf } from '../../../platform/store/record-table.ts';
import { sweepKind } from './sweep.ts';

export const SWEEP_RECORDS = { sweeps: sweepKind() };

export type SweepTables = TablesOf<typeof SWEEP_RECORDS>;
