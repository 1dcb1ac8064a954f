// Whole calls of Transformers.js in Chromium, on nd4wasm and on its own runtime.
import {
  installTransformers,
  LARGER_MODELS,
  PIPELINES,
  withTransformers,
} from '../support/transformers.js';

const ROWS = [
  { name: 'an embedding by MiniLM', pipeline: PIPELINES.embeddings, floor: 1.2, goal: 1.6 },
  { name: '48 tokens of SmolLM2', pipeline: PIPELINES.generation, floor: 2.5, goal: 5 },
  { name: 'a sentence by Whisper-tiny', pipeline: PIPELINES.speech, floor: 1.3, goal: 2 },
];

/** Runs in the page. The first calls warm up, and the median of the rest counts. */
async function time(pipeline) {
  const run = await globalThis.start(pipeline);
  const times = [];
  for (const end = performance.now() + 4000; times.length < 6 || performance.now() < end;) {
    const start = performance.now();
    await run();
    times.push(performance.now() - start);
  }
  const later = times.slice(times.length / 2).sort((a, b) => a - b);
  return later[later.length >> 1];
}

export async function measurePipelines(report) {
  const app = await installTransformers();
  for (const { name, pipeline, floor, goal } of LARGER_MODELS ? ROWS : ROWS.slice(0, 1)) {
    const timeOn = (runtime) =>
      withTransformers(app, runtime, (page) => page.evaluate(time, pipeline));
    const [ours, peers] = [
      await timeOn('ours'),
      [{ peer: 'onnxruntime-web', time: await timeOn('theirs') }],
    ];
    report({ name: `Transformers.js in int8: ${name}`, floor, goal, ours, peers });
  }
}
