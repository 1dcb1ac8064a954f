// Prints the results of the five ops in Node, and what loaded. Its argument gives the threads.
import * as nd from 'nd4wasm';
import * as bare from 'nd4wasm/embind';
import { runFiveOps } from './five-ops.js';

await nd.init({ threads: Number(process.argv[2]) });
const ops = await runFiveOps(nd, bare, new URL('core-ops.pb', import.meta.url));
const { variant, threads } = nd.runtime();
console.log(JSON.stringify({ ops, variant, threads }));
