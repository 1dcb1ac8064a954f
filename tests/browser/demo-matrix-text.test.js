import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { runnerImport } from 'vite';

const { readMatrix } = (await runnerImport('./web/demo/lu/read-matrix.ts')).module;

const FORMS = {
  spaces: '  1.5  -2\n 3  1250  ',
  'a spreadsheet': '1.5\t-2\r\n3\t1250\r\n\r\n',
  'empty cells around it': '\t\t\t\n\t1.5\t-2\t\n\t3\t1250\t\n\t\t\t\n',
  thousands: '1.50\t-2.00\n3.00\t1,250.00',
  CSV: '\ufeff1.5,-2\n3,1250\n',
  'quoted CSV': '"1.5","-2"\n"3","1,250"',
  'commas and spaces': '1.5, -2,\n3,\t1250,',
  'semicolons and decimal commas': '1,5;-2\n3;1.250',
  'spaces between thousands': '1,5\t-2\n3\t1\u202f250,0',
  'spaces and decimal commas': '1,5 -2\n3 1250',
  'Unicode minus and exponents': '15e\u22121 \u22122\n+3 1.25E+03',
  fractions: '3/2 -2\n3 1250',
  'a title, column names and row labels': 'Table 2\n\n,x,y\nx,1.5,-2\ny,3,1250',
  "pandas' CSV": ',0,1\n0,1.5,-2\n1,3,1250',
  "pandas' CSV with names": ',x,y\n0,1.5,-2\n1,3,1250',
  "pandas' print": '     0     1\n0  1.5    -2\n1  3.0  1250',
  'a header of years': '2019\t2020\n1.5\t-2\n3\t1250',
  'years and row labels': 'Region,2019,2020\nNorth,1.5,-2\nSouth,3,1250',
  'years under an empty corner': ',2019,2021\nNorth,1.5,-2\nSouth,3,1250',
  JSON: '[\n  [1.5, -2],\n  [\n    3,\n    1250\n  ]\n]\n',
  "NumPy's print, wrapped": '[[ 1.500e+00\n  -2.000e+00]\n [ 3.  1250.]]',
  "NumPy's repr": 'a = np.array([[1.5, -2.],\n  [3., 1250.]], dtype=float32)',
  'a Markdown fence': '```json\n[[1.5, -2], [3, 1250]]\n```',
  MATLAB: 'A = [1.5 -2; 3, 1250];',
  'MATLAB on several lines': '[\n1.5 -2;\n3 1250;\n]',
  'one line': '1.5 -2; 3 1250',
};

const REFUSALS = [
  [' \n', /Type or paste/],
  ['1 2\n\n3', /Line 3 has 1 number, but line 1 has 2/],
  ['1 2 3\n4 5 6', /square matrix, but this has 2 rows of 3 numbers/],
  ['1,5,2,5\n3,5,4,5', /2 rows of 4 numbers \(separated by commas\)/],
  ['1\t\t2\n3\t4\t5\n6\t7\t8', /Line 1, column 2 is empty/],
  [',7,1\n5,1,2\n1,3,4', /Line 1, column 1 is empty. If that line and column are labels/],
  [',a,b\n0,1,2\n1,3,4\n2,5,6', /3 rows of 2 numbers/],
  ['10 20\n1 2\n3 4', /If line 1 is a header, delete it/],
  ['1,5;2.5\n3;4', /“1,5” has a decimal comma.*“2.5” has a decimal point/],
  ['1,234\t2\n3\t4', /“1,234” could be decimals or thousands/],
  ['1.234;2\n3;4', /“1.234” could be decimals or thousands/],
  ['1 2\n3 1e999', /Line 2, column 2: “1e999” is too large/],
  ['[[1 2]\n ...\n [3 4]]', /rows that were left out/],
  ['[[1 ... 2] [3 ... 4]]', /numbers that were left out/],
  ['[[[1, 2]], [[3, 4]]]', /brackets do not make a matrix/],
  ['[[1, 2], [3, 4]', /bracket/],
  ['[[1, 2], [3, 4]] * 2', /bracket/],
  ['inv([[1, 2], [3, 4]])', /is not a number/],
  ['[[1, 2], [], [3, 4]]', /Row 2, column 1 is empty/],
  ['nan nan\n1 2\n3 4', /“nan” is not a number/],
  ...['10²', '0x10', '5%', '(5)', '1.2.3', '1/0', '-', 'NaN', '#DIV/0!', '2j'].map((cell) => [
    `1\t2\n3\t${cell}`,
    { message: `Line 2, column 2: “${cell}” is not a number.` },
  ]),
];

describe("the LU demo's reader of matrices", () => {
  for (const [form, text] of Object.entries(FORMS)) {
    it(`reads ${form}`, () => {
      assert.deepEqual(readMatrix(text).values.map(String), ['1.5,-2', '3,1250']);
    });
  }

  it('names the cause of a refusal', () => {
    for (const [text, cause] of REFUSALS) assert.throws(() => readMatrix(text), cause, text);
  });

  it('follows a chosen decimal mark', () => {
    assert.equal(readMatrix('1,234\t2\n3\t4', 'point').values[0][0], 1234);
    assert.equal(readMatrix('1,234\t2\n3\t4', 'comma').values[0][0], 1.234);
    assert.throws(() => readMatrix('1.5', 'comma'), /“1.5” is not a number with a decimal comma/);
  });

  it('says what it skipped', () => {
    assert.equal(
      readMatrix(';x;y\nx;1,5;2\ny;3;4').reading,
      'Read as 2 × 2, separated by semicolons, skipping 1 heading line, skipping a column of labels, with decimal commas.',
    );
  });
});
