import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertRejects } from '../support/assertions.js';
import * as nd from '../support/nd.js';
import { runFresh } from '../support/subprocess.js';

describe('init', () => {
  it('is safe to call again, and reports what loaded', async () => {
    const x = nd.array([1, 2]);
    const { ND4WASM_VARIANT: variant = nd.runtime().variant } = process.env;
    const threads = Number(process.env.ND4WASM_THREADS ?? 1);
    await Promise.all([nd.init(), nd.init({ variant, threads })]);
    assert.deepEqual(x.toArray(), [1, 2]);
    assert.deepEqual(nd.runtime(), { variant, threads, maxMemory: 2 ** 32 });
  });

  it('takes the relaxed variant where the engine has it', () => {
    const output = runFresh(`
      import { readFileSync } from 'node:fs';
      const isValid = WebAssembly.validate(readFileSync('dist/nd4wasm-relaxed.wasm'));
      if (!isValid) await assert.rejects(nd.init({ variant: 'relaxed' }), { code: 'unsupported' });
      await nd.init();
      console.log(nd.runtime().variant === (isValid ? 'relaxed' : 'simd'));`);
    assert.equal(output, 'true');
  });

  it('must come first', () => {
    const codes = runFresh(`
      const calls = [() => nd.array([1]), () => nd.rank(1), nd.memory, nd.runtime, nd.ops,
        () => new nd.Generator(1), () => new nd.SameDiff(), () => nd.exec('rank')];
      for (const call of calls) try { call(); } catch (error) { console.log(error.code); }`);
    assert.deepEqual(codes.split('\n'), Array(8).fill('not_initialized'));
  });

  it('refuses bad options', async () => {
    await assertRejects(nd.init({ wasmURL: 'x' }), 'argument', /^init: .*did you mean 'wasmUrl'/);
    await assertRejects(nd.init({ maxMemory: 64 }), 'argument', /4 MiB to 4 GiB/);
    await assertRejects(nd.init({ maxMemory: 2 ** 30 }), 'argument', /only the first call/);
    await assertRejects(nd.init({ threads: 0 }), 'argument', /threads/);
    await assertRejects(nd.init({ variant: 'fast' }), 'argument', /variant/);
  });

  it('names a missing or wrong file, and can then try again', () => {
    const output = runFresh(`
      for (const wasmUrl of ['no-such.wasm', 'package.json']) {
        await nd.init({ wasmUrl }).catch((error) => console.log(error.code, error.message));
      }
      await nd.init({ wasmUrl: 'dist/nd4wasm.wasm' });
      console.log(nd.rank([1]).item());`);
    assert.match(output, /^io init: could not read no-such\.wasm.*\nformat .*not a WebAssembly/);
    assert.match(output, /\n1$/);
  });

  it('takes a module that is compiled already', async () => {
    await assertRejects(
      nd.init({ wasmModule: new Uint8Array(8) }),
      'argument',
      /WebAssembly.Module/,
    );
    const printed = runFresh(`
      const { readFileSync } = await import('node:fs');
      const wasmModule = new WebAssembly.Module(readFileSync('dist/nd4wasm.wasm'));
      WebAssembly.compile = undefined;
      await nd.init({ wasmModule, threads: 2 });
      console.log(nd.add(1, 2).item(), nd.runtime().threadsReason);`);
    assert.match(printed, /^3 .*compiled already/);
  });

  it('asks for less memory if the engine refuses, before it gives up threads', () => {
    const granted = (pages, sharedPages) =>
      runFresh(`
        WebAssembly.Memory = new Proxy(WebAssembly.Memory, {
          construct(Memory, [limits]) {
            if (limits.maximum <= (limits.shared ? ${sharedPages} : ${pages})) return new Memory(limits);
            throw new RangeError('could not allocate memory');
          },
        });
        await nd.init({ threads: 2 }).then(
          () => console.log(nd.runtime().threads, nd.runtime().maxMemory / 2 ** 20, nd.ones([9]).sum().item()),
          (error) => console.log(error.code),
        );`);
    assert.equal(granted(65536, 5000), '2 256 9');
    assert.equal(granted(20000, 0), '1 1024 9');
    assert.equal(granted(0, 0), 'out_of_memory');
  });

  it('keeps working when text does not fit in a full heap', () => {
    const output = runFresh(`
      await nd.init({ maxMemory: 2 ** 22 });
      const [sd, held] = [new nd.SameDiff(), []];
      assert.throws(() => { for (;;) held.push(nd.zeros([1])); }, { code: 'out_of_memory' });
      for (let i = 0; i < 20; i++) {
        assert.throws(() => sd.get('x'.repeat(5000)), { code: 'out_of_memory' });
        assert.throws(() => nd.exec('no_such_op'), nd.NdError);
      }
      held.forEach((x) => x.dispose());
      console.log(String(nd.linalg.lu([[2]])[0]));`);
    assert.equal(output, '[[2.]]');
  });

  it('keeps working when maxMemory is reached', () => {
    const output = runFresh(`
      await nd.init({ maxMemory: 2 ** 25 });
      const held = nd.ones([2 ** 21]);
      assert.throws(() => nd.zeros([2 ** 21]), { code: 'out_of_memory' });
      assert.throws(() => nd.array(new Float64Array(2 ** 21)), { code: 'out_of_memory' });
      console.log(held.sum().item(), nd.memory().heapBytes <= 2 ** 25);`);
    assert.equal(output, '2097152 true');
  });
});
