// The built package, loaded as scripts/test.js asks.
import { init } from 'nd4wasm';

const { ND4WASM_VARIANT: variant, ND4WASM_THREADS: threads = 1 } = globalThis.process?.env ?? {};

await init({ variant, threads: Number(threads) });

export * from 'nd4wasm';
