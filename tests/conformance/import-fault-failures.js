import { outOfScope } from './failure-kinds.js';

/** The cases of import-faults.jsonl.gz that do not pass, each with its reason and its very error. */
export const IMPORT_FAULT_FAILURES = {
  'unsupported-rfft/1': outOfScope('RFFT'),
};
