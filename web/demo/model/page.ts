import type { NodeTime, ValueInfo } from 'nd4wasm';
import { Activity } from '../shared/activity.js';
import { byId, html } from '../shared/dom.js';
import { download, onDrop, onPick, type Picked } from '../shared/files.js';
import { counted, duration, shortened } from '../shared/format.js';
import { Remote } from '../shared/remote.js';
import { GraphView } from './graph-view.js';
import { showInputs } from './inputs-view.js';
import { modelsAmong } from './models.js';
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
const save = byId<HTMLButtonElement>('save');

let source: Source;
let shown: { model: Description; graph: GraphView } & ReturnType<typeof showInputs>;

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

/** A row of buttons, if there is more than one name. */
function offer(
  id: string,
  title: string,
  names: string[],
  current: unknown,
  choose: (name: string) => unknown,
) {
  const hadFocus = byId(id).contains(document.activeElement);
  const buttons = names.map((name) =>
    html('button', { ariaPressed: `${name === current}`, onclick: () => choose(name) }, name),
  );
  byId(id).replaceChildren(html('span', { className: 'hint' }, title), ...buttons);
  byId(id).hidden = names.length < 2;
  if (hadFocus) buttons[names.indexOf(current as string)]?.focus();
}

const open = (picked: Picked[] | Promise<Picked[]>, wanted: Partial<Source> = {}): Promise<void> =>
  opening.run('Opening', async () => {
    byId('model').hidden = true;
    if (!wanted.path) byId('models').hidden = byId('signatures').hidden = true;
    const files = await picked;
    const models = modelsAmong(files);
    const { path = models[0]! } = wanted;
    offer('models', 'Model', models, path, (other) => open(files, { path: other }));
    worker.stop();
    const signatures = await worker.call('signaturesOf', { files, path });
    const { signature = signatures.find((name) => name === 'serving_default') ?? signatures[0] } =
      wanted;
    offer('signatures', 'Signature', signatures, signature, (other) =>
      open(files, { path, signature: other }),
    );
    source = { files, path, signature };
    const model = await worker.call('open', source);
    byId('model').hidden = false;
    shown = { model, graph: new GraphView(model), ...showInputs(model.inputs, model.likelyShapes) };
    showUnsupported();
    showResults([], []);
    running.say('');
    const { nodes, unsupported } = model;
    const name = path.replace(/\/saved_model\.pb$/, '');
    return `${name}: ${counted(nodes.length, 'node')}, ${unsupported.length || 'none'} unsupported.`;
  });

/** Arrays go to the open model's inputs, by their names or to the only one. All else is a model. */
async function take(picked: Picked[] | Promise<Picked[]>): Promise<void> {
  const files = await Promise.resolve(picked).catch(() => []);
  const areArrays = files.length > 0 && files.every(([path]) => /\.np[yz]$/i.test(path));
  if (!areArrays || byId('model').hidden) return open(picked);
  const names = [...shown.uses.keys()];
  return running.run('Reading', () => {
    const notes = files.map(([, file]) => {
      const name =
        names.length === 1 ? names[0] : names.find((each) => `${each}.npy` === file.name);
      if (/z$/i.test(file.name))
        return `“${file.name}” is an archive: unzip it, and drop its .npy files.`;
      if (name === undefined)
        return `“${file.name}” has no input’s name: choose it with that input’s “Use .npy…”.`;
      shown.uses.get(name)!(file);
      return `“${file.name}” is now the input ${name}.`;
    });
    return Promise.resolve(notes.join(' '));
  });
}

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

onPick(byId('pick-files'), { multiple: true }, take);
onPick(byId('pick-folder'), { webkitdirectory: true }, open);
onDrop(take);
byId('sample').onclick = () => open(sampleFiles());
byId('run').onclick = run;
void open(sampleFiles());
