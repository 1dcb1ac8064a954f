// Reads the cells of a table as numbers, with one decimal mark for all of them.
import { shortened } from '../shared/format.js';

export type DecimalMark = 'point' | 'comma';

export interface Row {
  /** Where it is, for messages: "Line 3". */
  place: string;
  cells: string[];
}

const pattern = (decimal: string, grouping: string) =>
  new RegExp(
    `^[+-]?(?=[${decimal}]?\\d)(?:\\d*|[1-9]\\d{0,2}([${grouping} '’])\\d{3}(?:\\1\\d{3})*)` +
      `(?:[${decimal}]\\d*)?(?:e[+-]?\\d+)?$`,
    'i',
  );
const PATTERNS = { point: pattern('.', ','), comma: pattern(',', '.') };

/** NaN if the cell is not a number with that decimal mark. */
function valueOf(cell: string, mark: DecimalMark): number {
  const fraction = /^([+-]?\d+)\/([1-9]\d*)$/.exec(cell);
  if (fraction) return Number(fraction[1]) / Number(fraction[2]);
  // "1." is NumPy's, but "1," has only kept its separator.
  const match = cell.endsWith(',') ? null : PATTERNS[mark].exec(cell);
  if (!match) return NaN;
  return Number((match[1] ? cell.replaceAll(match[1], '') : cell).replace(',', '.'));
}

export const isNumber = (cell: string): boolean =>
  !Number.isNaN(valueOf(cell, 'point')) || !Number.isNaN(valueOf(cell, 'comma'));

/** Names the first cell that passes the test, as in: Line 2, column 1: “x”. */
function findCell(rows: Row[], test: (cell: string) => boolean): string | undefined {
  for (const { place, cells } of rows) {
    const i = cells.findIndex(test);
    if (i >= 0) return `${place}, column ${i + 1}${cells[i] && `: “${shortened(cells[i], 30)}”`}`;
  }
}

export function refuseNonNumbers(rows: Row[]): void {
  const problems: [(cell: string) => boolean, string][] = [
    [(cell) => cell === '...' || cell === '…', 'stands for numbers that were left out'],
    [(cell) => cell === '', 'is empty: write 0 for a zero'],
    [(cell) => !isNumber(cell), 'is not a number'],
  ];
  for (const [test, problem] of problems) {
    const found = findCell(rows, test);
    if (found) throw new Error(`${found} ${problem}.`);
  }
}

/** `trustPoints` says that 1.234 cannot be a thousand and more, as it can in a spreadsheet. */
function detectMark(rows: Row[], trustPoints: boolean): DecimalMark {
  const needsComma = findCell(rows, (cell) => Number.isNaN(valueOf(cell, 'point')));
  const needsPoint = findCell(rows, (cell) => Number.isNaN(valueOf(cell, 'comma')));
  if (needsComma && needsPoint) {
    throw new Error(
      `${needsComma} has a decimal comma. ${needsPoint} has a decimal point. Use one.`,
    );
  }
  if (needsComma || needsPoint) return needsComma ? 'comma' : 'point';
  const unclear = findCell(rows, (cell) => (trustPoints ? /,/ : /[.,]/).test(cell));
  if (unclear)
    throw new Error(`${unclear} could be decimals or thousands: choose the decimal mark.`);
  return 'point';
}

export function readNumbers(rows: Row[], trustPoints: boolean, chosen?: DecimalMark) {
  const mark = chosen ?? detectMark(rows, trustPoints);
  const values = rows.map(({ cells }) => cells.map((cell) => valueOf(cell, mark)));
  const wrong = values.flat().find((value) => !Number.isFinite(value));
  if (wrong === undefined) return { values, mark };
  const cause = Number.isNaN(wrong)
    ? `not a number with a decimal ${mark}`
    : 'too large for float64';
  throw new Error(
    `${findCell(rows, (cell) => Object.is(valueOf(cell, mark), wrong))} is ${cause}.`,
  );
}
