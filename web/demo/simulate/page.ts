import { Activity } from '../shared/activity.js';
import { byId, html, paint, showTexts } from '../shared/dom.js';
import { drawingPad } from '../shared/pad.js';
import { Remote } from '../shared/remote.js';
import plainSource from './plain-step.ts?raw';
import stepSource from './step.ts?raw';
import type { Engine, Tasks } from './worker.js';

/** Each frame takes as many steps as fit in this time, so a faster engine runs the reaction faster. */
const BUDGET_MS = 7;
const MOST_STEPS = 64;
const REPORT_MS = 500;

const worker = new Remote<Tasks>(
  () => new Worker(new URL('./worker.ts', import.meta.url), { type: 'module' }),
);
const activity = new Activity('activity');
const brush = { canvas: html('canvas', { width: 384, height: 384 }), penWidth: 14 };
const pad = drawingPad(byId('pad'), brush, () => (isDirty = hasPaint = true));

let [isDirty, hasPaint, isPlaying] = [true, false, false];
let steps = 1;
let tally = { began: 0, frames: 0, steps: 0, ms: 0 };

const engine = () => document.querySelector<HTMLInputElement>('#engines :checked')!.value as Engine;
const startTally = () => (tally = { began: performance.now(), frames: 0, steps: 0, ms: 0 });

function count(ms: number): void {
  tally = { ...tally, frames: tally.frames + 1, steps: tally.steps + steps, ms: tally.ms + ms };
  const [elapsed, stepMs] = [performance.now() - tally.began, tally.ms / tally.steps];
  if (elapsed < REPORT_MS) return;
  steps = Math.min(Math.max(Math.floor(BUDGET_MS / stepMs), 1), MOST_STEPS);
  const rate = `${Math.round((1000 * tally.frames) / elapsed)}`;
  showTexts({ step: `${stepMs.toFixed(2)} ms`, steps: `${steps}`, rate });
  startTally();
}

function setPlaying(wanted: boolean): void {
  isPlaying = wanted;
  showTexts({ play: wanted ? 'Pause' : 'Play' });
  startTally();
}

async function drawFrame(): Promise<void> {
  const [feed, kill] = byId<HTMLSelectElement>('pattern').value.split(' ').map(Number) as [
    number,
    number,
  ];
  const request = {
    engine: engine(),
    feed,
    kill,
    steps: isPlaying ? steps : 0,
    paint: hasPaint ? pad.image() : undefined,
  };
  if (hasPaint) pad.clear();
  isDirty = hasPaint = false;
  const { image, ms } = await worker.call('frame', request);
  paint(byId('field'), image);
  activity.say('');
  if (request.steps > 0) count(ms);
}

async function animate(): Promise<void> {
  for (;;) {
    await new Promise(requestAnimationFrame);
    if (!isPlaying && !isDirty) continue;
    await drawFrame().catch((error) => {
      setPlaying(false);
      activity.fail(error);
    });
  }
}

function showEngine(): void {
  showTexts({ code: engine() === 'plain' ? plainSource : stepSource });
  steps = 1;
  startTally();
}

byId('engines').onchange = showEngine;
byId('play').onclick = () => setPlaying(!isPlaying);
byId('reset').onclick = () => worker.call('reset').finally(() => (isDirty = true));
showEngine();
setPlaying(!matchMedia('(prefers-reduced-motion: reduce)').matches);
void animate();
