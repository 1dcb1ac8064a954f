import { requireStackRoom, type TraceNotes, tracing } from '../core/tracing.js';
import { holdingRules, type RuleHolder } from '../gradients/rules.js';

/** Runs `body` while a native trace is open, and closes that whatever happens. */
export function whileTracing<Trace extends { delete(): void }, T>(
  begin: () => Trace,
  body: (trace: Trace, notes: TraceNotes) => T,
  rules: RuleHolder = new Set(),
): T {
  requireStackRoom();
  const outer = tracing.notes;
  const trace = begin();
  try {
    const notes = (tracing.notes ??= { made: new Set(), used: new Set() });
    return holdingRules(rules, () => body(trace, notes));
  } finally {
    tracing.notes = outer;
    trace.delete();
  }
}
