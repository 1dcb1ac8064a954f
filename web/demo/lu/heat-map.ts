import * as Plot from '@observablehq/plot';
import { chart } from '../shared/chart.js';
import { BLUE, ORANGE } from '../shared/colors.js';
import { byId } from '../shared/dom.js';
import type { HeatMap } from './factor.js';

const NARROWEST_LABELLED_CELL = 36;
const MOST_ROWS_SPOKEN = 8;

function label(value: number): string {
  const size = Math.abs(value);
  const isPlain = size === 0 || (size >= 0.0095 && size < 1e5);
  const decimals = size < 10 ? 2 : size < 100 ? 1 : 0;
  const text = isPlain ? `${Number(value.toFixed(decimals))}` : value.toExponential(2);
  return text
    .replace(/\.?0+e/, 'e')
    .replace('+', '')
    .replaceAll('-', '−');
}

function describe({ side, values }: HeatMap, width: number): Plot.PlotOptions {
  const largest = values.reduce((most, value) => Math.max(most, Math.abs(value)), 0) || 1;
  const isLabelled = width / side >= NARROWEST_LABELLED_CELL;
  // Paler under text, to keep it readable.
  const strongest = isLabelled ? 0.75 : 1;
  return {
    height: width,
    margin: 0,
    axis: null,
    x: { domain: [0, side] },
    y: { domain: [side, 0] },
    color: { type: 'identity' },
    opacity: { domain: [0, 1] },
    marks: [
      Plot.raster(values, {
        width: side,
        height: side,
        imageRendering: 'pixelated',
        fill: Array.from(values, (value) => (value < 0 ? ORANGE : BLUE)),
        fillOpacity: values.map((value) => strongest * Math.sqrt(Math.abs(value) / largest)),
      }),
      Plot.text(isLabelled ? values : [], {
        fontSize: (value: number) =>
          Math.min(width / side / Math.max(4.2, 0.62 * label(value).length), 16),
        x: (_, i) => (i % side) + 0.5,
        y: (_, i) => Math.floor(i / side) + 0.5,
        text: label,
        fillOpacity: (value) => (value === 0 ? 0.6 : 1),
      }),
    ],
  };
}

export function heatMap(name: string): (map: HeatMap) => void {
  const show = chart(name, describe);
  return (map) => {
    const { side, values } = map;
    const rowText = (_: unknown, i: number) =>
      Array.from(values.subarray(i * side, (i + 1) * side), label).join(', ');
    const rows = side > MOST_ROWS_SPOKEN ? ['a heat map'] : Array.from({ length: side }, rowText);
    byId(name).ariaLabel = `${name}: ${rows.join('; ')}`;
    show(map);
  };
}
