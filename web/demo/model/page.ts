import type { NodeTime, ValueInfo } from 'nd4wasm';
import { Activity } from '../shared/activity.js';
import { byId, html } from '../shared/dom.js';
import { download, onDrop, onPick, type Picked } from '../shared/files.js';
import { counted, duration, shortened } from '../shared/format.js';
import { Remote } from '../shared/remote.js';

import type { FeedChoice } from './feeds.js';
import { GraphView } from './graph-view.js';
import { showInputs } from './inputs-view.js';
import type { Source } from './open.js';
import { capped, nodeLink, table, valueHeading } from './parts.js';
import sampleUrl from './sample.onnx?url';
import type { Description, Tasks } from './worker.js';

const SLOWEST_SHOWN = 10;
const LONGEST_PREVIEW = 4000;

const worker = new Remote<Tasks>(
  () => new Worker(new URL('./worker.ts', import.meta.url), { type: 'module' }),
);
const opening = new Activity('activity', () => worker.stop());
const running = new Activity('run-activity', () => worker.stop());
const signature = byId<HTMLInputElement>('signature');
const save = byId<HTMLButtonElement>('save');

let source: Source;
let shown: { model: Description; graph: GraphView; choices: FeedChoice[] };

/** Joins the lines of each row, which the page wraps to its own width. */
const previewText = (printed: string): string =>
  shortened(printed, LONGEST_PREVIEW).replace(/\n +(?=[^ [.])/g, ' ');

const link = (name: string) => nodeLink(name, shown.graph.reveal);

function showUnsupported(): void {
  const byOp = new Map<string, { node: string; count: number }>();
  for (const { node, op } of shown.model.unsupported) {
    byOp.set(op, { node, count: 0, ...byOp.get(op) }).get(op)!.count++;
  }
  const rows = Array.from(byOp, ([op, { node, count }]) => [op, `${count}`, link(node)]);
  byId('unsupported').replaceChildren(table(['Op', 'Nodes', 'The first'], rows));
  byId('unsupported-card').hidden = rows.length === 0;
}

function showResults(previews: (ValueInfo & { text: string })[], times: NodeTime[]): void {
  const byName = new Map(previews.map((preview) => [preview.name, preview]));
  const outputs = capped(shown.model.outputs, (output) => {
    const preview = byName.get(output.name);
    const item = html('div', {}, valueHeading(preview ?? output));
    if (preview) item.append(html('pre', { tabIndex: 0 }, previewText(preview.text)));
    if (output.isBlocked)
      item.append(html('p', { className: 'hint' }, 'It needs an unsupported op.'));
    return item;
  });
  byId('outputs').replaceChildren(...outputs);
  const slowest = times
    .filter(({ op }) => op !== 'forward')
    .sort((a, b) => b.ms - a.ms)
    .slice(0, SLOWEST_SHOWN);
  const rows = slowest.map(({ node, op, ms }) => [link(node), op, duration(ms)]);
  byId('times').replaceChildren(table(['Node', 'Op', 'Time'], rows));
  byId('times-card').hidden = rows.length === 0;
  shown.graph.showTimes(times);
  save.disabled = previews.length === 0;
}

const open = (picked: Picked[] | Promise<Picked[]>, signatureName = '') =>
  opening.run('Opening', async () => {
    byId('model').hidden = true;
    const files = await picked;
    const isSavedModel = files.some(([path]) => /(^|\/)saved_model\.pb(txt)?$/.test(path));
    byId('signature-form').hidden = !isSavedModel;
    signature.value = signatureName;
    source = { files, signature: isSavedModel ? signatureName : undefined };
    worker.stop();
    const model = await worker.call('open', source);
    byId('model').hidden = false;
    shown = { model, graph: new GraphView(model), choices: showInputs(model.inputs) };
    showUnsupported();
    showResults([], []);
    running.say('');
    const { nodes, unsupported } = model;
    const [name] = (files.find(([path]) => /\.(onnx|pb|fb)$/i.test(path)) ?? files[0]!)[0].split(
      '/',
    );
    return `${name}: ${counted(nodes.length, 'node')}, ${unsupported.length || 'none'} unsupported.`;
  });

const run = () =>
  running.run('Making the inputs', async () => {
    worker.stop();
    showResults([], []);
    const job = { source, choices: shown.choices };
    const { ms, previews, times, npz } = await worker.call('run', job, running.show);
    showResults(previews, times);
    save.onclick = () => download('outputs.npz', npz);
    return `Computed ${counted(previews.length, 'output')} in ${duration(ms)}.`;
  });

async function sampleFiles(): Promise<Picked[]> {
  const file = new File([await (await fetch(sampleUrl)).blob()], 'sample.onnx');
  return [[file.name, file]];
}

onPick(byId('pick-files'), { multiple: true }, open);
onPick(byId('pick-folder'), { webkitdirectory: true }, open);
onDrop(open);
byId('sample').onclick = () => open(sampleFiles());
byId('run').onclick = run;
byId('signature-form').onsubmit = (event) => {
  event.preventDefault();
  void open(source.files, signature.value.trim());
};
void open(sampleFiles());
