// Reads a square matrix as people type or paste it. What could be read two ways is an error.
import { counted } from '../shared/format.js';
import {
  type DecimalMark,
  isNumber,
  readNumbers,
  refuseNonNumbers,
  type Row,
} from './read-numbers.js';

interface Line {
  place: string;
  text: string;
}

/** Brackets, perhaps as in `A = np.array([…], dtype=float32);`. */
const LITERAL =
  /^\s*(?:\w+\s*=\s*)?(?:[\w.]*(?:array|matrix|tensor)\(\s*)?([[{].*[\]}])(?:,\s*\w+=[^[\]]*|\s*\))?[\s;]*$/is;
const INNERMOST_BRACKETS = /[[{]([^[\]{}]*)[\]}]/g;
const SEPARATOR_NAMES = { '\t': 'tabs', ';': 'semicolons', ',': 'commas', ' ': 'spaces' };
type Separator = keyof typeof SEPARATOR_NAMES;

const normalized = (text: string): string =>
  text
    .replace(/\p{Cf}/gu, '')
    .replace(/\r\n?/g, '\n')
    .replace(/^```.*/gm, '')
    .replace(/[\u2212\u2010-\u2013]/g, '-')
    .replace(/\p{Zs}/gu, ' ')
    .replace(/([,;])\t/g, '$1 ');

const numbered = (noun: string, texts: string[]): Line[] =>
  texts
    .map((text, i) => ({ place: `${noun} ${i + 1}`, text }))
    .filter(({ text }) => /[^\s,;"]/.test(text));

function linesInBrackets(literal: string): Line[] {
  const rows = Array.from(literal.matchAll(INNERMOST_BRACKETS), (match) => match[1]!);
  const around = literal.replace(INNERMOST_BRACKETS, '').replace(/[\s,;]/g, '');
  if (/\.\.\.|…/.test(around)) throw new Error('“...” stands for rows that were left out.');
  if (!['', '[]', '{}'].includes(around)) {
    throw new Error('The brackets do not make a matrix, as those of [[1, 2], [3, 4]] do.');
  }
  // One pair is MATLAB's form. Otherwise a line break is only NumPy wrapping a long row.
  const texts = rows.length === 1 && !around ? rows[0]!.trim().split(/;\s*|\n/) : rows;
  return texts
    .map((text, i) => ({ place: `Row ${i + 1}`, text: text.trim().replace(/\s*,\s*|\s+/g, ',') }))
    .filter(({ text }, i) => text || i < texts.length - 1);
}

function linesOf(text: string): Line[] {
  const literal = LITERAL.exec(text)?.[1];
  if (literal) return linesInBrackets(literal);
  if (/^\s*[[{]/.test(text)) throw new Error('A bracket is not closed, or text follows the last.');
  const lines = numbered('Line', text.split('\n'));
  return lines.length === 1 && text.includes(';') ? numbered('Row', text.split(';')) : lines;
}

const isLabel = (text: string): boolean => /^\p{L}/u.test(text) && !/^(nan?|inf)\b/i.test(text);

/** A title or column names. A labelled row differs in that it ends with numbers. */
function isHeading({ text }: Line): boolean {
  const words = text.split(/[\s,;"]+/).filter(Boolean);
  return text.startsWith('# ') || (isLabel(words[0]!) && !words.slice(-2).every(isNumber));
}

function separatorOf(lines: Line[]): Separator {
  const bare = lines.map(({ text }) => text.replace(/"[^"]*"/g, '0').replace(/^\s+|[\s,;]+$/g, ''));
  const has = (pattern: RegExp) => bare.some((text) => pattern.test(text));
  if (has(/\t/)) return '\t';
  if (has(/;/)) return ';';
  // Where spaces alone part two numbers, any commas are within numbers.
  return has(/,/) && !has(/(?<!\p{L}[^,]*)[\d.] +[-+.\d]/u) ? ',' : ' ';
}

function cellsOf(line: string, separator: Separator): string[] {
  const text = line.replace(/[\s,;]+$/, '');
  const cells =
    separator === ' '
      ? text.trim().split(/\s+/)
      : Array.from(
          (separator + text).matchAll(
            new RegExp(`${separator}( *"[^"]*" *(?=${separator}|$)|[^${separator}]*)`, 'g'),
          ),
          (match) => match[1]!,
        );
  return cells.map((cell) => cell.trim().replace(/^"\s*(.*?)\s*"$/, '$1'));
}

/** Whole numbers that rise by one, as an index or a run of years does. */
const countsUp = (cells: string[]): boolean =>
  cells.every((cell, i) => /^\d+$/.test(cell) && Number(cell) === Number(cells[0]) + i);

/** As pandas writes a table: a line of names with nothing in its corner, and an index below that. */
function hasHeaderAndIndex([header, ...body]: Row[]): boolean {
  const names = header!.cells.slice(header!.cells[0] === '' ? 1 : 0);
  const index = body.map(({ cells }) => cells[0]!);
  const fits =
    body.length > 1 &&
    names.length === body.length &&
    body.every(({ cells }) => cells.length === names.length + 1);
  return fits && (index.every(isLabel) || (countsUp(index) && countsUp(names)));
}

const hasYearsOnTop = ([header, ...body]: Row[]): boolean =>
  body.length > 1 &&
  header!.cells.length === body.length &&
  header!.cells.every((cell) => /^(19|20)\d\d$/.test(cell));

function requireSquare(rows: Row[], notes: string[]): void {
  const { place, cells } = rows[0]!;
  const columns = counted(cells.length, 'number');
  const odd = rows.find((row) => row.cells.length !== cells.length);
  if (!odd && rows.length === cells.length) return;
  const problem = odd
    ? `${odd.place} has ${counted(odd.cells.length, 'number')}, but ${place.toLowerCase()} has ${cells.length}`
    : `LU needs a square matrix, but this has ${counted(rows.length, 'row')} of ${columns}`;
  const advice =
    !odd && rows.length === cells.length + 1
      ? ` If ${place.toLowerCase()} is a header, delete it.`
      : '';
  throw new Error(`${problem} (${notes.join(', ')}).${advice}`);
}

/** `reading` says how the text was understood. */
export function readMatrix(text: string, decimalMark?: DecimalMark) {
  const clean = normalized(text);
  const all = linesOf(clean);
  if (all.length === 0) throw new Error('Type or paste a square matrix.');
  const headings = Math.max(
    0,
    all.findIndex((line) => !isHeading(line)),
  );
  const lines = all.slice(headings);
  const separator = separatorOf(lines);
  const notes = [
    LITERAL.test(clean) ? 'in brackets' : `separated by ${SEPARATOR_NAMES[separator]}`,
  ];
  if (headings > 0) notes.push(`skipping ${counted(headings, 'heading line')}`);

  const rows = lines.map(({ place, text }) => ({ place, cells: cellsOf(text, separator) }));
  const firstColumnIs = (test: (cell: string) => boolean) =>
    rows.every(({ cells }) => cells.length > 1 && test(cells[0]!));
  const names = headings > 0 ? cellsOf(all[headings - 1]!.text, separator) : [];
  while (firstColumnIs((cell) => cell === '')) {
    for (const cells of [names, ...rows.map((row) => row.cells)]) cells.shift();
  }
  const hasCorner = names[0] === '' && rows.every(({ cells }) => cells.length > 1);
  if (hasHeaderAndIndex(rows)) {
    rows.shift();
    for (const { cells } of rows) cells.shift();
    notes.push('skipping a header and an index');
  } else if (hasCorner || (rows.length > 1 && firstColumnIs(isLabel))) {
    for (const { cells } of rows) cells.shift();
    notes.push('skipping a column of labels');
  }
  const hasIndex = rows.length > 1 && rows.every(({ cells }) => cells.length === rows.length + 1);
  if (headings > 0 && hasIndex && countsUp(rows.map(({ cells }) => cells[0]!))) {
    for (const { cells } of rows) cells.shift();
    notes.push('skipping an index');
  } else if (hasYearsOnTop(rows)) {
    rows.shift();
    notes.push('skipping a header of years');
  }
  if (notes.length === 1 && rows.length > 1 && rows[0]!.cells[0] === '') {
    const advice =
      'If that line and column are labels, delete both. If it stands for a zero, type 0.';
    throw new Error(`${rows[0]!.place}, column 1 is empty. ${advice}`);
  }

  refuseNonNumbers(rows);
  requireSquare(rows, notes);
  const { values, mark } = readNumbers(rows, separator === ' ' || separator === ',', decimalMark);
  if (mark === 'comma') notes.push('with decimal commas');
  return { values, reading: `Read as ${rows.length} × ${rows.length}, ${notes.join(', ')}.` };
}
