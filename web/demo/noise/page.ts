import * as Plot from '@observablehq/plot';
import { Activity } from '../shared/activity.js';
import { chart } from '../shared/chart.js';
import { BLUE, ORANGE } from '../shared/colors.js';
import { byId, paint, showTexts } from '../shared/dom.js';
import { onDrop, onlyFile, onPick, type Picked } from '../shared/files.js';
import { percent, rounded } from '../shared/format.js';
import { Remote } from '../shared/remote.js';
import type { Bin, Settings } from './sensor.js';
import type { Tasks } from './worker.js';

const worker = new Remote<Tasks>(
  () => new Worker(new URL('./worker.ts', import.meta.url), { type: 'module' }),
);
const activity = new Activity('activity', () => worker.stop());
const exposure = byId<HTMLInputElement>('exposure');
const dead = byId<HTMLInputElement>('dead');

let photoFile: File | undefined;
let [isPlaying, isStale, isLooping] = [false, false, false];
/** Sums that forget old frames, so that the speed is steady enough to read. */
const recent = { samples: 0, ms: 0 };

const showHistogram = chart('histogram', (bins: Bin[]) => {
  const exact = { x: ({ from, to }: Bin) => (from + to) / 2, y: 'exact' };
  const top = 1.05 * Math.max(...bins.map((bin) => bin.exact));
  const isFew = bins.length < 10;
  return {
    height: 200,
    marginTop: 8,
    marginBottom: 36,
    x: {
      label: 'Photons',
      labelArrow: false,
      ticks: isFew ? bins.map(exact.x) : 6,
      tickFormat: 'd',
    },
    y: { label: null, domain: [0, top], ticks: 4, tickFormat: '~%', grid: true },
    marks: [
      Plot.rectY(bins, { x1: 'from', x2: 'to', y: 'observed', fill: BLUE, insetLeft: 1 }),
      Plot.line(bins, { ...exact, stroke: ORANGE }),
      Plot.dot(bins, { ...exact, fill: ORANGE, r: bins.length < 40 ? 3 : 1.5 }),
    ],
  };
});

function readSettings(): Settings {
  const photons = Number((2 ** exposure.valueAsNumber).toPrecision(2));
  const deadFraction = dead.valueAsNumber;
  exposure.ariaValueText = `${rounded(photons)} photon${photons === 1 ? '' : 's'} for white`;
  dead.ariaValueText = percent(deadFraction);
  showTexts({ 'exposure-text': exposure.ariaValueText, 'dead-text': dead.ariaValueText });
  return { photons, deadFraction };
}

async function showFrame(): Promise<void> {
  const frame = await worker.call('expose', readSettings());
  // A worker that replaces a stopped one has no photo yet.
  if (!frame) return worker.call('open', photoFile).then(showFrame);
  paint(byId('noisy'), frame.image);
  showHistogram(frame.bins);
  recent.samples = 0.9 * recent.samples + frame.samples;
  recent.ms = 0.9 * recent.ms + frame.samplingMs;
  const gaps = frame.bins.reduce((sum, { observed, exact }) => sum + Math.abs(observed - exact), 0);
  showTexts({
    speed: recent.ms > 0 ? `${rounded(recent.samples / recent.ms / 1000)} M` : '–',
    samples: `${rounded(frame.samples / 1e6)} M`,
    distance: `${(50 * gaps).toFixed(2)}%`,
  });
}

/** Asks for one frame at a time, so that a moving slider builds no queue. */
async function refresh(): Promise<void> {
  isStale = true;
  if (isLooping) return;
  isLooping = true;
  try {
    while (isPlaying || isStale) {
      isStale = false;
      await Promise.all([showFrame(), new Promise(requestAnimationFrame)]);
    }
  } catch (error) {
    setPlaying(false);
    activity.fail(error);
  }
  isLooping = false;
}

function setPlaying(on: boolean): void {
  isPlaying = on;
  showTexts({ play: on ? 'Stop' : 'Play' });
  if (on) void refresh();
}

const open = (files?: Picked[] | Promise<Picked[]>) =>
  activity.run('Opening the photo', async () => {
    const file = files && onlyFile(await files);
    const photo = await worker.call('open', file);
    photoFile = file;
    paint(byId('original'), photo);
    void refresh();
    return file
      ? `${file.name}, at ${photo.width} × ${photo.height} pixels.`
      : 'Drop a photo of your own anywhere on the page.';
  });

exposure.oninput = dead.oninput = refresh;
byId('play').onclick = () => setPlaying(!isPlaying);
onPick(byId('pick'), { accept: 'image/*' }, open);
onDrop(open);
await open();
setPlaying(!matchMedia('(prefers-reduced-motion: reduce)').matches);
