import { Activity } from '../shared/activity.js';
import { byId, html } from '../shared/dom.js';
import { rounded } from '../shared/format.js';
import { Remote } from '../shared/remote.js';
import type { Peer } from './peers.js';
import { type RowName, TITLES } from './titles.js';
import type { Lap, Tasks } from './worker.js';

/** Ratios nearer to 1 than this are within the noise of a browser's timing. */
const TIE = 1.05;
const PEER_IDS: Record<Peer, string> = {
  'TensorFlow.js': 'tfjs',
  'onnxruntime-web': 'onnxruntime',
};

const worker = new Remote<Tasks>(
  () => new Worker(new URL('./worker.ts', import.meta.url), { type: 'module' }),
);
const activity = new Activity('activity', () => worker.stop());
const controls = byId<HTMLFieldSetElement>('controls');
const cards = Object.entries(TITLES).map(([name, title]) => ({
  name: name as RowName,
  title,
  card: byId('rows').appendChild(html('section', { className: 'card' })),
}));

const timeText = (ms: number) => (ms < 0.1 ? `${rounded(1000 * ms)} µs` : `${rounded(ms)} ms`);

function clearCards(): void {
  for (const { card, title } of cards) {
    card.replaceChildren(html('h2', {}, title), html('p', { className: 'hint' }, 'Not timed yet.'));
  }
}

function showLaps(card: HTMLElement, laps: Lap[]): 'won' | 'tied' | 'lost' {
  const [ours, ...peers] = laps as [Lap, ...Lap[]];
  const best = peers.reduce((a, b) => (a.ms <= b.ms ? a : b));
  const ratio = best.ms / ours.ms;
  const outcome = ratio > TIE ? 'won' : ratio < 1 / TIE ? 'lost' : 'tied';
  const verdict = {
    won: `nd4wasm wins: ${ratio.toFixed(1)}× as fast as ${best.library}`,
    tied: `A tie with ${best.library}`,
    lost: `nd4wasm loses: ${best.library} is ${(1 / ratio).toFixed(1)}× as fast`,
  }[outcome];
  const bars = laps.map((lap) => {
    const bar = html('div', { className: 'bar' });
    bar.style.width = `${(100 * lap.ms) / Math.max(...laps.map(({ ms }) => ms))}%`;
    const className = lap === ours ? 'lap ours' : 'lap';
    return html(
      'div',
      { className },
      html('span', {}, lap.library),
      html('span', {}, timeText(lap.ms)),
      bar,
    );
  });
  card.lastChild!.replaceWith(...bars, html('p', { className: `verdict ${outcome}` }, verdict));
  return outcome;
}

async function race(): Promise<string> {
  const peers = (Object.keys(PEER_IDS) as Peer[]).filter(
    (peer) => byId<HTMLInputElement>(PEER_IDS[peer]).checked,
  );
  if (peers.length === 0) throw new Error('Choose a library to race against.');
  const score = { won: 0, tied: 0, lost: 0 };
  clearCards();
  for (const [i, { name, title, card }] of cards.entries()) {
    activity.show(
      i === 0 ? { text: 'Loading the libraries' } : { text: title, fraction: i / cards.length },
    );
    score[showLaps(card, await worker.call('race', { name, peers }))]++;
  }
  return `nd4wasm won ${score.won}, tied ${score.tied} and lost ${score.lost}.`;
}

byId('race').onclick = () =>
  activity.run('Loading the libraries', () => {
    controls.disabled = true;
    return race()
      .catch((error) => {
        // A worker remembers that a library failed to load, and a new one tries again.
        worker.restart();
        throw error;
      })
      .finally(() => (controls.disabled = false));
  });
clearCards();
activity.say('The other libraries load when you press Race.');
