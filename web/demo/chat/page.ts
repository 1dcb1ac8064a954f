import { Activity } from '../shared/activity.js';
import { byId, html, showTexts } from '../shared/dom.js';
import { onDrop, onPick, type Picked } from '../shared/files.js';
import { duration, megabytes, rounded } from '../shared/format.js';
import { Remote, Stopped } from '../shared/remote.js';
import type { Tasks } from './worker.js';

const worker = new Remote<Tasks>(
  () => new Worker(new URL('./worker.ts', import.meta.url), { type: 'module' }),
);
const loading = new Activity('activity', () => worker.stop());
// An answer stops between tokens: to end the worker would lose the model.
const answering = new Activity('answer-activity', () => worker.call('stop'));
const [sources, writing] = [
  byId<HTMLFieldSetElement>('sources'),
  byId<HTMLFieldSetElement>('writing'),
];
const [log, message] = [byId('log'), byId<HTMLInputElement>('message')];

let isLoaded = false;

async function exclusively(activity: Activity, text: string, job: () => Promise<string>) {
  if (sources.disabled) return;
  await activity.run(text, () => {
    sources.disabled = writing.disabled = true;
    return job().finally(() => ([sources.disabled, writing.disabled] = [false, !isLoaded]));
  });
  if (isLoaded) message.focus();
}

const load = (files?: Picked[] | Promise<Picked[]>) =>
  exclusively(loading, 'Opening the model', async () => {
    const { path, heapBytes } = await worker
      .call('load', await files, loading.show)
      .catch((error) => {
        if (error instanceof Stopped) isLoaded = false;
        throw error;
      });
    isLoaded = true;
    log.replaceChildren();
    byId('load').classList.remove('primary');
    showTexts({ memory: megabytes(heapBytes) });
    return `${path} is ready.`;
  });

async function send(): Promise<string> {
  const [question, reply] = [html('p', { className: 'user' }, message.value), html('p', {}, '…')];
  log.append(question, reply);
  log.scrollTop = log.scrollHeight;
  // A screen reader then waits for the whole answer.
  log.ariaBusy = 'true';
  try {
    const ending = await worker.call('answer', message.value, (answer) => {
      const isAtEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 40;
      reply.textContent = answer.text;
      if (isAtEnd) log.scrollTop = log.scrollHeight;
      showTexts({
        rate: answer.tokensPerSecond ? rounded(answer.tokensPerSecond) : '–',
        wait: duration(answer.firstTokenMs),
        length: `${answer.length}`,
        memory: megabytes(answer.heapBytes),
      });
    });
    message.value = '';
    return ending;
  } catch (error) {
    for (const bubble of [question, reply]) bubble.remove();
    throw error;
  } finally {
    log.ariaBusy = 'false';
  }
}

byId('load').onclick = () => load();
onPick(byId('pick'), { webkitdirectory: true }, load);
onDrop(load);
byId('form').onsubmit = (event) => {
  event.preventDefault();
  void exclusively(answering, 'Answering', send);
};
byId('clear').onclick = () =>
  exclusively(answering, 'Clearing', async () => {
    await worker.call('clear');
    log.replaceChildren();
    showTexts({ length: '0' });
    return '';
  });
loading.say('It comes from huggingface.co, and your browser keeps it for next time.');
