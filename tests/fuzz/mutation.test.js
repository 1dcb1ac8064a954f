// Seeded mutations against the shipped module, where size_t has 32 bits.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { play, TARGETS } from './play.js';

const rounds = Number(process.env.ND4WASM_FUZZ_ROUNDS ?? 400);
/** The rounds of some targets are far slower than those of others. */
const SHARES = { 'saved-model': 0.15, 'saved-graph': 0.5, exec: 10, program: 0.25 };

describe('mutated input is accepted or refused cleanly, and leaks nothing', () => {
  for (const target of TARGETS) {
    it(target, async () => {
      const end = Math.ceil(rounds * (SHARES[target] ?? 1));
      const { round, accepted, error, input } = await play(target, { end, patience: 60_000 });
      const shown = input.toString(target === 'exec' ? 'utf8' : 'base64').slice(0, 4000);
      assert.ok(!error, `round ${round}: ${error?.stack}\ninput: ${shown}`);
      assert.ok(accepted > end / 20, `only ${accepted} of ${end} inputs got past the checks`);
    });
  }
});
