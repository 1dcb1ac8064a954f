// How time and memory grow when a job is ten times as large. imports.js does so for the importers.
import { runFresh } from '../support/subprocess.js';

const MB = 2 ** 20;
/** Beyond the job's own growth. Ten times the data leave a cache, which alone can cost as much. */
const MAX_SLOWDOWN = 4;
const MAX_HEAP_EXCESS = 1.25; // the heap grows by a fifth at a time

const HELPERS = `
  const normal = (...shape) => nd.random.normal(shape, 0, 1, { rng: new nd.Generator(1) });
  const range = (length, item) => Array.from({ length }, (_, i) => item(i));
  const adam = nd.updaters.adam();
  const chain = (n) => {
    const sd = new nd.SameDiff();
    nd.identity(range(n, Number).reduce((x) => x.add(1), sd.variable('w', 0)), { name: 'y' });
    return sd;
  };
  const gradOfReads = (x, read) =>
    nd.grad((v) => range(n, Number).reduce((y, i) => y.add(read(v, i).sum()), nd.array(0)))(x);
  const rowLoop = (rows) => {
    const sd = new nd.SameDiff();
    const start = [nd.array(0, { dtype: 'int32' }), nd.zeros([64], rows.dtype), sd.variable('x', rows)];
    const step = (i, y, x) => [i.add(1), y.add(x.take(i, 0)), nd.identity(x)];
    sd.whileLoop(start, (i) => i.less(n), step)[1].sum({ name: 'y' });
    return sd;
  };
  const rowScan = async (rows) => {
    const { graph, input, node, onnxModel } = await import('${import.meta.resolve('../support/onnx-model.js')}');
    const body = graph({
      input: [input('sum', 'float32', [64]), input('row', 'float32', [64])],
      node: [node('Add', ['sum', 'row'], ['next'])],
      output: ['next'],
    });
    const model = onnxModel({
      input: [input('start', 'float32', [64]), input('x', 'float32', [n, 64])],
      node: [node('Scan', ['start', 'x'], ['y'], { body: { g: body }, num_scan_inputs: { i: 1 } })],
      output: ['y'],
    });
    return { sd: await nd.importOnnx(model), feeds: { start: nd.zeros([64], 'float32'), x: rows } };
  };`;

const SQUARE = 'normal(Math.round(n ** 0.5), Math.round(n ** 0.5))';

/** Name, usual `n`, the source of the input `x`, that of the work, and how the work should grow. */
const JOBS = [
  ['add', 1e6, 'normal(n)', 'x.add(x)'],
  ['sum over rows', 1e6, SQUARE, 'x.sum(0)'],
  ['transposed copy', 1e6, SQUARE, 'x.T.copy()'],
  ['softmax', 1e6, 'normal(n / 1000, 1000)', 'nd.nn.softmax(x)'],
  ['sort', 1e6, 'normal(n)', 'nd.sort(x)', 12],
  ['unique', 1e6, 'normal(n)', 'nd.unique(x)', 12],
  ['FFT', 1e5, 'normal(n)', 'nd.fft.rfft(x)', 12],
  ['matmul', 512 ** 2, SQUARE, 'x.matmul(x)', 32],
  ['LU', 512 ** 2, SQUARE, 'nd.linalg.lu(x)', 32],
  ['conv2d', 192_000, 'normal(1, n / 3200, 100, 32)', 'nd.nn.conv2d(x, normal(3, 3, 32, 32))'],
  ['one-hot', 1e5, "nd.ones([n], 'int32')", 'nd.oneHot(x, 100)'],
  ['Poisson', 1e6, 'nd.full([n], 20)', 'nd.random.poisson([], x)'],
  ['Bernoulli', 1e6, '0.3', 'nd.random.bernoulli([n], x)'],
  ['nested lists in and out', 1e5, 'normal(n / 10, 10)', 'nd.array(x.toArray())'],
  ['concat of many arrays', 1e4, 'range(n, () => nd.ones([4]))', 'nd.concat(x)'],
  ['grad of a chain', 1e4, '1', 'nd.grad((v) => range(n, Number).reduce((y) => y.add(v), v))(x)'],
  ['grad of slice in a loop', 2e3, 'normal(n, 64)', 'gradOfReads(x, (v, i) => v.slice(i))'],
  ['grad of take in a loop', 2e3, 'normal(n, 64)', 'gradOfReads(x, (v, i) => v.take([i], 0))'],
  ['grad of slices of views', 2e3, 'normal(n, 64)', "gradOfReads(x, (v, i) => v.T.slice(':', i))"],
  ['grad of whileLoop', 2e3, 'rowLoop(normal(n, 64))', "x.gradients({}, 'y')"],
  [
    "grad of ONNX's Scan",
    2e3,
    "await rowScan(normal(n, 64).astype('float32'))",
    "x.sd.gradients(x.feeds, 'y', ['x'])",
  ],
  ['Adam on many arrays', 1e3, 'range(n, () => nd.ones([4]))', 'adam.update(x, x)'],
  ['building a graph', 5e3, '0', 'chain(n).dispose()'],
  ["a graph's output", 5e3, 'chain(n)', "x.output({}, 'y')"],
  ["a graph's gradients", 5e3, 'chain(n)', "x.gradients({}, 'y')"],
  ['save and load', 2e3, 'chain(n)', 'x.save().then(nd.SameDiff.load).then((sd) => sd.dispose())'],
  [
    '.npz out and in',
    2e5,
    'normal(n)',
    'nd.saveNpz({ x }).then(nd.loadNpz).then((y) => y.x.dispose())',
  ],
];

/** The best of three times, and the heap that they leave, in a process of its own. */
const measure = (n, input, work) =>
  JSON.parse(
    runFresh(`${HELPERS}
      await nd.init();
      const n = ${n}, x = ${input};
      let ms = Infinity;
      for (let round = 0; round < 3; round++) {
        const start = performance.now();
        let pending;
        nd.scope(() => { pending = ${work}; });
        await pending;
        ms = Math.min(ms, performance.now() - start);
      }
      console.log(JSON.stringify({ ms, heap: nd.memory().heapBytes }));`),
  );

export function printGrowth(print) {
  print('\n## Ten times the size\n');
  print('| Work | Usual size | Time | Ratio | Work grows | Heap |\n|---|---|---|---|---|---|');
  for (const [name, n, input, work, growth = 10] of JOBS) {
    const both = [n, 10 * n].map((size) => measure(size, input, work));
    const [usual, large] = both;
    const ratio = large.ms / usual.ms;
    const time = both.map(({ ms }) => Number(ms.toPrecision(2))).join(' → ');
    const heap = both.map((run) => Math.round(run.heap / MB)).join(' → ');
    print(`| ${name} | ${n} | ${time} ms | ${ratio.toFixed(0)} | ${growth} | ${heap} MB |`);
    if (ratio > MAX_SLOWDOWN * growth || large.heap > MAX_HEAP_EXCESS * 10 * usual.heap) {
      process.exitCode = 1;
    }
  }
}
