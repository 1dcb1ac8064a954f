// Pieces that the model page's cards share.
import type { ValueInfo } from 'nd4wasm';
import { html } from '../shared/dom.js';

const MOST_LISTED = 100;

export const typeText = ({ dtype, shape }: ValueInfo): string =>
  `${dtype ?? 'unknown'} [${shape ? shape.map((size) => size ?? '?').join(', ') : '…'}]`;

/** Elements for the first items, and a note of how many more there are. */
export function capped<T>(items: readonly T[], show: (item: T, i: number) => HTMLElement) {
  const rest = items.length - MOST_LISTED;
  const note = rest > 0 ? [html('p', { className: 'hint' }, `and ${rest} more`)] : [];
  return [...items.slice(0, MOST_LISTED).map(show), ...note];
}

export const nodeLink = (name: string, reveal: (name: string) => void) =>
  html(
    'button',
    { className: 'link', title: name, onclick: () => reveal(name) },
    // Exporters end every name so.
    name.replace(/_output_0(_\w*quantized)?$/, ''),
  );

export const valueHeading = (value: ValueInfo) =>
  html('p', {}, html('code', {}, html('b', {}, value.name), ` ${typeText(value)}`));

export function table(titles: string[], rows: (string | Node)[][]) {
  const row = (tag: 'th' | 'td', cells: (string | Node)[]) =>
    html('tr', {}, ...cells.map((cell) => html(tag, {}, cell)));
  return html('table', {}, row('th', titles), ...capped(rows, (cells) => row('td', cells)));
}
