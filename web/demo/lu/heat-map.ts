import * as Plot from '@observablehq/plot';
import { BLUE, chart, ORANGE } from '../shared/chart.js';
import { byId } from '../shared/dom.js';
import type { HeatMap } from './factor.js';

const NARROWEST_LABELLED_CELL = 34;
const MOST_ROWS_SPOKEN = 8;

function label(value: number): string {
  const isPlain = value === 0 || (Math.abs(value) >= 0.005 && Math.abs(value) < 1e4);
  const text = isPlain
    ? `${Number(value.toFixed(Math.abs(value) < 10 ? 2 : Math.abs(value) < 100 ? 1 : 0))}`
    : value.toExponential(0);
  return text.replace('+', '').replaceAll('-', '−');
}

function describe({ side, values }: HeatMap, width: number): Plot.PlotOptions {
  const largest = values.reduce((most, value) => Math.max(most, Math.abs(value)), 0) || 1;
  const labelled = width / side >= NARROWEST_LABELLED_CELL ? values : [];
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
        fillOpacity: values.map((value) => 0.75 * Math.sqrt(Math.abs(value) / largest)),
      }),
      Plot.text(labelled, {
        x: (_, i) => (i % side) + 0.5,
        y: (_, i) => Math.floor(i / side) + 0.5,
        text: label,
        fillOpacity: (value) => (value === 0 ? 0.45 : 1),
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
