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

const factor = () =>
  factoring.run('Factoring', async () => {
    factorer.stop();
    const decimalMark = (mark.value || undefined) as DecimalMark | undefined;
    const result = await factorer
      .call('factor', { text: matrix.value, decimalMark })
      .catch((error) => {
        // The last matrix's results must not pass for this one's.
        byId('factors').hidden = true;
        showTexts({ determinant: '–', residual: '–' });
        throw error;
      });
    byId('factors').hidden = false;
    for (const { name, show } of maps) show(result.maps[name]);
    showTexts({
      determinant: determinantText(result.sign, result.log10),
      residual: residualText(result.residual),
    });
    if (result.sign === 0) return `${result.reading} It is singular: a pivot is exactly zero.`;
    const warning = ' It may be singular: a pivot is as small as rounding error.';
    return result.reading + (result.hasTinyPivot ? warning : '');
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
byId('race').onclick = race;
example.append(...Object.keys(EXAMPLES).map((name) => new Option(name)));
example.onchange = showExample;
example.selectedIndex = 1;
showExample();
