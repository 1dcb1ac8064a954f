const table = (n: number, cell: (i: number, j: number) => number | string): string =>
  Array.from({ length: n }, (_, i) =>
    Array.from({ length: n }, (_, j) => cell(i, j)).join('\t'),
  ).join('\n');

const GRID = 7;

/** Of the points of a square grid, by their numbers. */
const gridDistance = (i: number, j: number): number =>
  Math.abs((i % GRID) - (j % GRID)) + Math.abs(Math.floor(i / GRID) - Math.floor(j / GRID));

export const EXAMPLES: Record<string, () => string> = {
  'Small integers': () =>
    '2\t-1\t0\t3\t1\n4\t1\t-2\t0\t5\n-6\t3\t7\t1\t0\n1\t8\t2\t-4\t3\n0\t2\t-5\t6\t-1',
  Singular: () => '1\t2\t3\n2\t4\t6\n1\t0\t-1',
  'Hilbert, 6 × 6': () => table(6, (i, j) => `1/${i + j + 1}`),
  'Laplacian, 49 × 49': () => table(GRID ** 2, (i, j) => [4, -1][gridDistance(i, j)] ?? 0),
  'Random, 80 × 80': () => table(80, () => Math.floor(19 * Math.random()) - 9),
};
