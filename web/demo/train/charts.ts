import * as Plot from '@observablehq/plot';
import { chart } from '../shared/chart.js';
import { BLUE, ORANGE } from '../shared/colors.js';
import type { Losses } from './worker.js';

const DIGITS = [...Array(10).keys()];

export const showCurve = chart('curve', (history: Losses[]) => {
  const losses = history.flatMap((report) => [report.training, report.test]);
  const least = Math.min(0.01, ...losses);
  const first = (history[0]?.epoch ?? 1) - 1;
  const last = Math.max(history.at(-1)?.epoch ?? 0, first + 10);
  const line = (stroke: string, y: (report: Losses) => number) => [
    Plot.line(history, { x: 'epoch', y, stroke, strokeWidth: 2 }),
    Plot.dot(history.slice(-1), { x: 'epoch', y, fill: stroke }),
  ];
  return {
    height: 270,
    marginTop: 8,
    marginRight: 8,
    marginLeft: 48,
    marginBottom: 36,
    x: { label: 'Epoch', labelArrow: false, domain: [first, last], ticks: 5, tickFormat: 'd' },
    y: {
      type: 'log',
      domain: [least, Math.max(3, ...losses)],
      ticks: [1e-4, 1e-3, 0.01, 0.1, 1].filter((tick) => tick >= least),
      tickFormat: '~g',
      grid: true,
    },
    marks: [line(BLUE, (report) => report.training), line(ORANGE, (report) => report.test)],
  };
});

export const showConfusion = chart('confusion', (counts: number[], width) => {
  const cells = counts.map((count, i) => ({ count, truth: Math.floor(i / 10), guess: i % 10 }));
  const place = { x: 'guess', y: 'truth' };
  const axis = { domain: DIGITS, tickSize: 0, padding: 0.06 };
  const side = Math.min(width, 420);
  return {
    width: side,
    height: side,
    margin: 0,
    marginLeft: 36,
    marginBottom: 36,
    x: { ...axis, label: 'Read as' },
    y: { ...axis, label: 'Written' },
    opacity: { type: 'sqrt', domain: [0, 37], range: [0.07, 0.75], clamp: true },
    marks: [
      Plot.cell(cells, {
        ...place,
        rx: 3,
        fill: ({ count, truth, guess }: (typeof cells)[0]) =>
          count === 0 ? 'gray' : truth === guess ? BLUE : ORANGE,
        fillOpacity: 'count',
      }),
      Plot.text(cells, { ...place, text: 'count', filter: 'count' }),
    ],
  };
});

export const showChances = chart('chances', (chances: number[]) => ({
  height: 64,
  margin: 0,
  marginBottom: 18,
  x: { domain: DIGITS, tickSize: 0, label: null },
  y: { domain: [0, 1], axis: null },
  marks: [
    Plot.barY(DIGITS, { x: DIGITS, y: 1, fill: 'var(--well)', rx: 3 }),
    Plot.barY(chances, { x: DIGITS, y: chances, fill: BLUE, rx: 3 }),
  ],
}));
