import { Activity } from '../shared/activity.js';
import { byId, paint, showTexts } from '../shared/dom.js';
import { download, onDrop, onlyFile, onPick, type Picked } from '../shared/files.js';
import { counted, duration, percent } from '../shared/format.js';
import { drawingPad } from '../shared/pad.js';
import { Remote } from '../shared/remote.js';
import { showChances, showConfusion, showCurve } from './charts.js';
import type { Standing, Tasks } from './worker.js';

const worker = new Remote<Tasks>(
  () => new Worker(new URL('./worker.ts', import.meta.url), { type: 'module' }),
);
// Training stops between batches: to end the worker would lose the weights.
const activity = new Activity('activity', () => worker.call('stop'));
const controls = byId<HTMLFieldSetElement>('controls');
const pad = drawingPad(byId('pad'), { canvas: byId('ink'), penWidth: 28 }, readDrawing);

let currentJob: Promise<void> | undefined;

async function readDrawing(): Promise<void> {
  const { seen = [], chances = [] } = (await worker.call('read', pad.image())) ?? {};
  const image = new ImageData(8, 8);
  seen.forEach((ink, i) => image.data.set([59, 130, 246, 255 * ink], 4 * i));
  paint(byId('seen'), image);
  showChances(chances);
  const guess = chances.length > 0 ? `${chances.indexOf(Math.max(...chances))}` : '–';
  // Only a change is worth announcing.
  if (byId('guess').textContent !== guess) showTexts({ guess });
}

function show({ epochs, curve, heldOut: { loss, accuracy, confusion } }: Standing): void {
  showTexts({ epoch: `${epochs}`, loss: loss.toFixed(4), accuracy: percent(accuracy) });
  showCurve(curve);
  showConfusion(confusion);
  void readDrawing();
}

/** One job at a time has the network. */
function exclusively(text: string, job: () => Promise<string>): void {
  if (controls.disabled) return;
  currentJob = activity.run(text, () => {
    controls.disabled = true;
    return job().finally(() => (controls.disabled = false));
  });
}

const start = (files?: Picked[] | Promise<Picked[]>) =>
  exclusively('Loading', async () => {
    const checkpoint = files && onlyFile(await files);
    show(await worker.call('start', checkpoint));
    return checkpoint
      ? `Loaded ${checkpoint.name}. Train carries on from where it was saved.`
      : 'The weights are random, so it can only guess. Press Train.';
  });

const train = () =>
  exclusively('Training', async () => {
    const [epochs, began] = [Number(byId<HTMLSelectElement>('epochs').value), performance.now()];
    const result = await worker.call('train', epochs, (report) => {
      show(report);
      activity.show({ text: 'Training', fraction: report.fraction });
    });
    show(result);
    const { wasStopped, heldOut } = result;
    const outcome = wasStopped
      ? 'Stopped'
      : `Trained for ${counted(epochs, 'epoch')} in ${duration(performance.now() - began)}`;
    return `${outcome}. It reads ${percent(heldOut.accuracy)} of the test digits correctly.`;
  });

byId('train').onclick = train;
byId('reset').onclick = () => start();
byId('clear').onclick = () => pad.clear();
byId('save').onclick = () =>
  exclusively('Saving', async () => {
    download('digits.safetensors', await worker.call('save'));
    return 'Saved the graph, its weights and the updater’s state as digits.safetensors.';
  });
onPick(byId('load'), {}, start);
onDrop((files) => Promise.all([worker.call('stop'), currentJob]).then(() => start(files)));
start();
