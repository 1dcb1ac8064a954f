import { Activity } from '../shared/activity.js';
import { byId, html, showTexts } from '../shared/dom.js';
import { duration, rounded } from '../shared/format.js';
import { Remote } from '../shared/remote.js';
import { EXAMPLES } from './examples.js';
import { heatMap } from './heat-map.js';
import type { DecimalMark } from './read-numbers.js';
import type { Tasks } from './worker.js';

const TYPING_PAUSE_MS = 250;

const spawn = () => new Worker(new URL('./worker.ts', import.meta.url), { type: 'module' });
const [factorer, racer] = [new Remote<Tasks>(spawn), new Remote<Tasks>(spawn)];
const factoring = new Activity('activity', () => factorer.stop());
const racing = new Activity('race-activity', () => racer.stop());
const matrix = byId<HTMLTextAreaElement>('matrix');
const example = byId<HTMLSelectElement>('example');
const mark = byId<HTMLSelectElement>('decimal-mark');
const maps = (['A', 'P', 'L', 'U'] as const).map((name) => ({ name, show: heatMap(name) }));

/** From the logarithm, since a determinant can be far outside float64's range. */
function determinantText(sign: number, log10: number): string {
  if (sign === 0 || (log10 > -4 && log10 < 9))
    return `${Number((sign * 10 ** log10).toPrecision(9))}`;
  const exponent = Math.floor(log10 + 1e-6);
  return `${rounded(sign * 10 ** (log10 - exponent), 5)}e${exponent}`;
}

const residualText = (residual: number): string => (residual ? residual.toExponential(1) : '0');

let texts: Record<string, string> = {};

function showValues(): void {
  byId<HTMLTextAreaElement>('numbers').value = texts[byId<HTMLSelectElement>('factor').value]!;
}

const factor = () =>
  factoring.run('Factoring', async () => {
    factorer.stop();
    const decimalMark = (mark.value || undefined) as DecimalMark | undefined;
    const result = await factorer
      .call('factor', { text: matrix.value, decimalMark })
      .catch((error) => {
        // The last matrix's results must not pass for this one's.
        byId('factors').hidden = true;
        byId('values').hidden = true;
        showTexts({ determinant: '–', residual: '–', rank: '–', condition: '–' });
        throw error;
      });
    byId('factors').hidden = byId('values').hidden = false;
    for (const { name, show } of maps) show(result.maps[name]);
    texts = result.texts;
    showValues();
    const { reading, rank, size, sign, condition } = result;
    // What rounding leaves of a singular matrix's determinant can be of any size.
    const isNoise = rank < size && sign !== 0;
    showTexts({
      determinant: isNoise ? '≈ 0' : determinantText(sign, result.log10),
      residual: residualText(result.residual),
      rank: `${rank} of ${size}`,
      condition:
        rank < size || condition === Infinity
          ? '∞'
          : condition < 1e4
            ? rounded(condition)
            : condition.toExponential(1).replace('+', ''),
    });
    if (sign === 0) return `${reading} It is singular: a pivot is exactly zero.`;
    if (isNoise) return `${reading} It is singular to within rounding error.`;
    return reading;
  });

const race = () =>
  racing.run('Making the system', async () => {
    racer.stop();
    byId('laps').replaceChildren();
    const laps = await racer.call(
      'race',
      Number(byId<HTMLSelectElement>('size').value),
      racing.show,
    );
    for (const { name, ms, gflops, residual } of laps) {
      const figures = `${duration(ms)} · ${rounded(gflops, 2)} GFLOP/s · residual ${residualText(residual)}`;
      const bar = html('div', { className: 'lap' });
      bar.style.width = `${(100 * ms) / Math.max(...laps.map((lap) => lap.ms))}%`;
      const caption = [html('b', {}, name), html('span', { className: 'hint' }, figures)];
      byId('laps').append(html('div', { className: 'row' }, ...caption), bar);
    }
    return `nd4wasm was ${rounded(laps[1]!.ms / laps[0]!.ms, 2)} times as fast.`;
  });

function showExample(): void {
  matrix.value = EXAMPLES[example.value]!();
  void factor();
}

let typing = 0;
matrix.oninput = () => {
  example.value = '';
  clearTimeout(typing);
  typing = window.setTimeout(() => void factor(), TYPING_PAUSE_MS);
};
mark.onchange = factor;
byId('factor').onchange = showValues;
byId('race').onclick = race;
example.append(...Object.keys(EXAMPLES).map((name) => new Option(name)));
example.onchange = showExample;
example.selectedIndex = 1;
showExample();
