import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { enumerators } from '../../bindings/generator/enums.js';

describe('the reader of C++ enums', () => {
  it('gives the words of each name, past comments and other enums', () => {
    const source = `
      enum class CodeOfOther : int { kOther };
      enum class Code : uint8_t {
        kOutOfMemory,  // one, {two}
        /// kNone,
        kBFloat16,
      };`;
    assert.deepEqual(enumerators(source, 'Code'), [['out', 'of', 'memory'], ['bfloat16']]);
  });

  it('refuses an enum whose values it could get wrong', () => {
    for (const body of ['kA = 1, kB', 'kA,\n#if X\nkB,\n#endif', 'kA, /* kB, */ kC', '']) {
      assert.throws(() => enumerators(`enum Code : int { ${body} };`, 'Code'), /only plain names/);
    }
    assert.throws(() => enumerators('', 'Code'), /found 0/);
    assert.throws(() => enumerators('enum Code : int { kA };'.repeat(2), 'Code'), /found 2/);
  });
});
