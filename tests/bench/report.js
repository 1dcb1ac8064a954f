// The benchmark's results as Markdown and as a chart.
import { readFileSync, writeFileSync } from 'node:fs';
import { withPage } from '../support/chromium.js';

const PAGE = 'docs/performance.md';
const CHART = 'docs/performance.svg';

const rounded = (number) => Number(number.toPrecision(3));
const timeText = (ms) => (ms < 0.1 ? `${rounded(ms * 1000)} µs` : `${rounded(ms)} ms`);
const ratioOf = ({ ours, peers }) => peers[0].time / ours;

export const isBelowFloor = (result) => ratioOf(result) < result.floor;

export const TABLE_HEAD =
  '| Work | nd4wasm | Against, fastest first | Ratio | Floor, goal | Meets |\n|---|---|---|---|---|---|';

export function tableRow(result) {
  const { name, ours, peers, floor, goal, isShare } = result;
  const text = (ratio) => (isShare ? `${Math.round(100 * ratio)}%` : `${rounded(ratio)}×`);
  const meets = isBelowFloor(result) ? '**neither**' : ratioOf(result) >= goal ? 'goal' : 'floor';
  const cells = [
    name,
    timeText(ours),
    peers.map(({ peer, time }) => `${peer} ${timeText(time)}`).join(', '),
    text(ratioOf(result)),
    ...(floor ? [`${text(floor)}, ${text(goal)}`, meets] : ['', '']),
  ];
  return `| ${cells.join(' | ')} |`;
}

/** Runs in a page, since Plot needs a document. */
function plot(points) {
  const { Plot, XMLSerializer } = globalThis;
  const engines = [...new Set(points.map(({ engine }) => engine))];
  const svg = Plot.plot({
    width: 860,
    marginLeft: 330,
    marginTop: 60,
    style: { background: 'white', color: '#222', fontSize: '12px' },
    x: {
      type: 'log',
      axis: 'top',
      grid: true,
      label: 'Times as fast as the fastest peer',
      ticks: [1, 2, 10, 20, 100],
      inset: 16,
      tickFormat: (x) => `${x}×`,
    },
    y: { label: null, grid: true },
    color: { domain: engines, range: ['#1f6feb', '#d9730d'] },
    marks: [
      Plot.ruleX([1]),
      Plot.dot(points, { x: 'ratio', y: 'name', fill: 'engine', r: 4, sort: { y: '-x' } }),
      ...engines.map((engine, i) =>
        Plot.text([engine], {
          text: (name) => `● ${name}`,
          fill: (name) => name,
          frameAnchor: 'top-left',
          dx: -320,
          dy: 18 * i - 48,
        }),
      ),
    ],
  });
  return new XMLSerializer().serializeToString(svg);
}

export async function writeChart(results) {
  const points = results
    .filter(({ isShare, peers }) => !isShare && peers[0].peer !== 'one thread')
    .map((result) => ({ name: result.name, engine: result.engine, ratio: ratioOf(result) }));
  const draw = async (page) => {
    for (const file of ['d3/dist/d3.min.js', '@observablehq/plot/dist/plot.umd.min.js']) {
      await page.addScriptTag({ url: `/node_modules/${file}` });
    }
    return page.evaluate(plot, points);
  };
  writeFileSync(CHART, `${await withPage('.', draw, { path: '/tests/browser/empty.html' })}\n`);
}

/** Replaces what follows the page's mark. */
export function writePage(lines) {
  const mark = '<!-- npm run bench writes the rest of this page. -->';
  const [method] = readFileSync(PAGE, 'utf8').split(mark);
  writeFileSync(PAGE, `${method}${mark}\n${lines.join('\n')}\n`);
}
