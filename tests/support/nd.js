// The built package, loaded.
import { init } from 'nd4wasm';

await init();

export * from 'nd4wasm';
