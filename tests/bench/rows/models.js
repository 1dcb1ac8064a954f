import { againstPeer, race } from '../model-row.js';

const MOBILENET = { name: 'mobilenet_v2' };
const MINILM = { name: 'minilm', tokens: 128 };
const FOREST = { name: 'forest' };
const MATMUL = { name: 'matmul' };

const onTwoThreads = (name, work) =>
  againstPeer(`${name}, both on two threads`, work, [1, 1.3], { threads: 2 });

const againstOneThread = (name, work) => ({
  name: `Two threads against one: ${name}`,
  floor: 1.5,
  goal: 1.9,
  prepare: () =>
    race({ nd4wasm: { work, threads: 2 }, 'one thread': { library: 'nd4wasm', work } }, 0),
});

export const rows = [
  againstPeer('MobileNetV2', MOBILENET, [1, 1.3]),
  againstPeer('MiniLM, 128 tokens', MINILM, [1, 1.3]),
  againstPeer('A forest of 100 trees, 10,000 rows', FOREST, [1, 2]),
  onTwoThreads('MobileNetV2', MOBILENET),
  onTwoThreads('MiniLM, 128 tokens', MINILM),
  onTwoThreads('A forest of 100 trees', FOREST),
  onTwoThreads('matmul float32, n = 1024', MATMUL),
  againstOneThread('matmul float32', MATMUL),
  againstOneThread('LU', { name: 'lu' }),
  againstOneThread('MobileNetV2', MOBILENET),
];
