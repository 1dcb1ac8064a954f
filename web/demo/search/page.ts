import { Activity } from '../shared/activity.js';
import { byId, html } from '../shared/dom.js';
import { download } from '../shared/files.js';
import { counted, duration, megabytes } from '../shared/format.js';
import { Remote } from '../shared/remote.js';
import { EXAMPLES } from './examples.js';
import type { Tasks } from './worker.js';

const MOST_SENTENCES = 200;
const TYPING_PAUSE_MS = 200;

const worker = new Remote<Tasks>(
  () => new Worker(new URL('./worker.ts', import.meta.url), { type: 'module' }),
);
// Once the model is there, to end the worker would lose it.
const activity = new Activity('activity', () => (isLoaded ? worker.call('stop') : worker.stop()));
const searching = new Activity('search-activity');
const [query, labelNames] = [byId<HTMLInputElement>('query'), byId<HTMLInputElement>('labels')];
const text = byId<HTMLTextAreaElement>('sentences');
const [load, teaching] = [byId<HTMLButtonElement>('load'), byId<HTMLFieldSetElement>('teaching')];

const labels = new Map(EXAMPLES.map(([sentence, label = '']) => [sentence, label]));
const predictions = new Map<string, HTMLOutputElement>();
let isLoaded = false;
/** The labels of the tuned model, in its order. */
let learnt: string[] = [];

const distinct = (parts: string[]) =>
  [...new Set(parts.map((part) => part.normalize().trim()))].filter(Boolean);
const currentSentences = () => distinct(text.value.split('\n'));
const currentLabels = () => distinct(labelNames.value.split(/[,;，、]/));

function showPredictions(sentences: string[], chances: number[][]): void {
  chances.forEach((row, i) => {
    const [output, best] = [predictions.get(sentences[i]!), Math.max(...row)];
    if (!output) return;
    output.value = `${learnt[row.indexOf(best)]}\u00a0${Math.round(100 * best)}%`;
    output.style.cssText = `--hue: ${215 + 167 * row.indexOf(best)}; --strength: ${0.4 * best ** 2}`;
  });
}

function rowOf(sentence: string, score?: number): HTMLElement {
  const options = currentLabels().map(
    (name) => new Option(name, name, false, name === labels.get(sentence)),
  );
  const choice = html(
    'select',
    { ariaLabel: `Label of: ${sentence}` },
    new Option('–', ''),
    ...options,
  );
  choice.onchange = () => labels.set(sentence, choice.value);
  const bar = html('div', { className: 'bar', role: 'img', hidden: score === undefined });
  bar.title = `Similarity ${score?.toFixed(2)}`;
  bar.style.width = `${100 * Math.max(score ?? 0, 0)}%`;
  // A dozen announcements in each epoch would drown the rest.
  const output = html('output', { ariaLive: 'off' });
  predictions.set(sentence, output);
  return html(
    'tr',
    {},
    html('td', {}, sentence, bar),
    html('td', {}, choice),
    html('td', {}, output),
  );
}

const search = () =>
  searching.run('Searching', async () => {
    const sentences = currentSentences();
    if (sentences.length > MOST_SENTENCES) {
      throw new Error(
        `This page takes at most ${MOST_SENTENCES} sentences, and there are ${sentences.length}.`,
      );
    }
    const canSearch = isLoaded && sentences.length > 0 && query.value.trim() !== '';
    const scores = canSearch ? await worker.call('search', { query: query.value, sentences }) : [];
    const order = [...sentences.keys()].sort((a, b) => (scores[b] ?? 0) - (scores[a] ?? 0));
    predictions.clear();
    byId('results').replaceChildren(...order.map((i) => rowOf(sentences[i]!, scores[i])));
    if (learnt.length > 0) showPredictions(sentences, await worker.call('predict', sentences));
    return '';
  });

/** Runs a job with its buttons disabled. */
const using = (control: { disabled: boolean }, label: string, job: () => Promise<string>) =>
  activity.run(label, () => {
    control.disabled = true;
    return job().finally(() => (control.disabled = false));
  });

async function tune(): Promise<string> {
  const [sentences, began] = [currentSentences().slice(0, MOST_SENTENCES), performance.now()];
  const used = currentLabels().filter((name) =>
    sentences.some((line) => labels.get(line) === name),
  );
  if (used.length < 2) throw new Error('Give at least two sentences different labels first.');
  const places = sentences.map((line) => used.indexOf(labels.get(line) ?? ''));
  learnt = used;
  const lesson = { sentences, labels: places, classes: used.length };
  const { wasStopped } = await worker.call('tune', lesson, (report) => {
    activity.show(report);
    showPredictions(sentences, report.chances);
  });
  showPredictions(sentences, await worker.call('predict', sentences));
  byId<HTMLButtonElement>('export').disabled = false;
  const count = counted(places.filter((place) => place >= 0).length, 'labelled sentence');
  return wasStopped ? 'Stopped.' : `Tuned on ${count} in ${duration(performance.now() - began)}.`;
}

load.onclick = async () => {
  await using(load, 'Downloading', async () => {
    await worker.call('load', undefined, activity.show);
    isLoaded = true;
    await search();
    return 'Ready. Type a search, or press Fine-tune.';
  });
  if (!isLoaded) return;
  [load.hidden, teaching.hidden] = [true, false];
  query.focus();
};
byId('tune').onclick = () => using(teaching, 'Adding adapters', tune);
byId('export').onclick = () =>
  using(teaching, 'Exporting', async () => {
    const file = await worker.call('export');
    download('classifier.onnx', file);
    return `Saved classifier.onnx (${megabytes(file.length)}). Its probabilities are of ${learnt.join(', ')}.`;
  });

let typing = 0;
query.oninput =
  text.oninput =
  labelNames.oninput =
    () => {
      clearTimeout(typing);
      typing = window.setTimeout(() => void search(), TYPING_PAUSE_MS);
    };
text.value = EXAMPLES.map(([sentence]) => sentence).join('\n');
activity.say('It comes from huggingface.co, and your browser keeps it for next time.');
void search();
