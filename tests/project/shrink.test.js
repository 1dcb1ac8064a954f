import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import loadWabt from 'wabt';
import { shrink } from '../../scripts/shrink/shrink.js';

const wabt = await loadWabt();
const assemble = (text) =>
  wabt.parseWat('test.wat', text, { exceptions: true }).toBinary({}).buffer;

function start(file) {
  const memory = new WebAssembly.Memory({ initial: 1, maximum: 1 });
  const seen = [];
  const env = { memory, see: (value) => seen.push(value) };
  const { exports } = new WebAssembly.Instance(new WebAssembly.Module(file), { env });
  return { exports, seen, bytes: Buffer.from(memory.buffer) };
}

const moduleOf = (fields) => `(module
  (import "env" "memory" (memory 1 1)) (import "env" "see" (func $see (param i32)))
  (tag $odd) (global $stack (mut i32) (i32.const 4096)) ${fields})`;

/** A function of two parameters, which takes every kind of jump and shows its locals as it goes. */
function randomFunction(below, name) {
  const LOCALS = 7;
  const local = () => below(LOCALS);
  const value = () =>
    [
      () => `local.get ${local()}`,
      () => `local.get ${local()} i32.const ${below(200)} i32.add`,
      () => `local.get $frame i32.const ${4 * below(3)} i32.add`,
      () => `local.get ${local()} local.get ${local()} i32.xor local.tee ${local()}`,
    ][below(4)]();
  const flag = () => `${value()} i32.const 1 i32.and`;
  const takeFuel = 'local.get $fuel i32.const 1 i32.sub local.tee $fuel i32.const 0 i32.gt_s';
  /** `labels` says of each enclosing block, the innermost first, whether a branch leaves it. */
  const statements = (labels) => {
    const exits = labels.flatMap((isExit, depth) => (isExit ? [depth] : []));
    const exit = () => exits[below(exits.length)];
    const inner = (isExit = true) => statements([isExit, ...labels]);
    const restore = 'local.get $frame global.set $stack';
    const kinds = [
      () => `${value()} local.set ${local()}`,
      () => `${value()} local.set ${local()}`,
      () => `${value()} call $see`,
      () => `${value()} call $throwIfOdd`,
      () => `${flag()} br_if ${exit()}`,
      () => `${flag()} if ${value()} br_table 0 ${exit() + 1} ${exit() + 1} end`,
      () => `${flag()} if ${inner()} end`,
      () => `${flag()} if ${inner()} else ${inner()} end`,
      () => `loop ${inner(false)} ${takeFuel} br_if 0 end`,
      () => `try ${inner()} catch $odd ${restore} ${inner()} end`,
      () => `try ${inner()} catch_all ${restore} ${value()} call $see rethrow 0 end`,
      () => `try ${inner()} delegate ${below(labels.length)}`,
    ];
    const count = labels.length > 3 ? 6 : kinds.length;
    return Array.from({ length: 1 + below(4) }, () => kinds[below(count)]()).join('\n');
  };
  return `(func (export "${name}") (param i32 i32) (local ${'i32 '.repeat(LOCALS - 2)})
    (local $frame i32) (local $fuel i32)
    global.get $stack i32.const 16 i32.sub local.tee $frame global.set $stack
    i32.const 9 local.set $fuel
    try ${statements([true])} ${statements([true])} catch $odd end
    local.get ${local()} call $see
    local.get $frame i32.const 16 i32.add global.set $stack)`;
}

describe('shrinking a module', () => {
  it('keeps what random functions do', () => {
    let state = 1;
    const below = (limit) => (state = (state * 48271) % 0x7fffffff) % limit;
    const names = Array.from({ length: 120 }, (_, i) => `f${i}`);
    const file = assemble(
      moduleOf(`(func $throwIfOdd (param i32) local.get 0 i32.const 1 i32.and if throw $odd end)
        ${names.map((name) => randomFunction(below, name)).join('\n')}`),
    );
    const [before, after] = [start(file), start(shrink(file, []))];
    for (const name of names) {
      for (let call = 0; call < 12; call++) {
        const args = [below(8), below(8)];
        for (const { exports } of [before, after]) exports[name](...args);
        assert.deepEqual(after.seen.splice(0), before.seen.splice(0), `${name}(${args})`);
      }
    }
  });

  it('keeps the table, the exports and the start pointing at their functions', () => {
    const file = assemble(
      moduleOf(`(table (export "table") 3 funcref) (elem (i32.const 1) $one $two) (start $first)
        (func $first call $two call $see) (func $one (result i32) i32.const 1)
        (func $two (export "two") (result i32) i32.const 2)`),
    );
    const { exports, seen } = start(shrink(file, []));
    assert.deepEqual(
      [seen, exports.two(), exports.table.get(1)(), exports.table.get(2)()],
      [[2], 2, 1, 2],
    );
  });

  it('blanks the sentences that it is given, and no others', () => {
    const file = assemble(moduleOf('(data (i32.const 0) "A sum.\\00kept\\00sum.\\00")'));
    const { bytes } = start(shrink(file, ['sum.', '', 'A sum.']));
    assert.equal(bytes.toString('latin1', 0, 17), `${'\0'.repeat(7)}kept${'\0'.repeat(6)}`);
  });

  it('refuses an instruction that it does not know', () => {
    const file = assemble(moduleOf('(func ref.null func drop)'));
    assert.throws(() => shrink(file, []), /unknown instruction 0xd0/);
  });
});
