// Digits of straight strokes, as a mouse draws them. The data set's were written with a pen.
import * as nd from 'nd4wasm';

/** Ways to write each digit. A point is a column and a row from 0 to 4, and a comma lifts the pen. */
const FORMS = [
  ['00 40 44 04 00', '20 41 43 24 03 01 20'],
  ['20 24', '11 20 24', '11 20 24, 14 34'],
  ['00 40 42 02 04 44', '01 20 41 04 44', '00 40 04 44'],
  ['00 40 44 04, 12 42', '00 40 12 43 04', '00 40 22 42 44 04'],
  ['00 02 42, 40 44', '30 03 43, 30 34', '10 02 42, 31 34'],
  ['40 00 02 42 44 04', '40 00 02 32 43 34 04'],
  ['40 00 04 44 42 02', '30 02 04 44 42 02', '00 04 44 42 02'],
  ['00 40 14', '00 40 44', '00 40 24, 12 42'],
  ['00 40 44 04 00, 02 42', '00 40 04 44 00'],
  ['42 02 00 40 44 04', '42 02 00 40 44', '42 02 00 40 24'],
];
const DOTS = 32;

/** [segments, 2 ends, 2], with both coordinates from -0.5 to 0.5. */
function segmentsOf(form: string, rng: nd.Generator): nd.NDArray {
  const lines = form.split(', ').map((line) => line.split(' '));
  const ends = lines.flatMap((line) =>
    line.slice(1).map((point, i) => [line[i]!, point].map(Number)),
  );
  const grid = Array.from({ length: 45 }, (_, i) => [
    Math.floor(i / 10) / 4 - 0.5,
    (i % 10) / 4 - 0.5,
  ]);
  // A corner that two strokes share moves as one.
  return nd.random.normal([45, 2], 0, 0.05, { rng }).add(grid).take(ends, 0);
}

/** Each has its own width, slant and pen, and fills the height as `digitize` makes a drawing do. */
function drawn(form: string, rng: nd.Generator): nd.NDArray {
  const [width, slant, radius] = nd.random
    .uniform([], [11, -4, 1.6], [20, 4, 3.4], { rng })
    .astype('float64')
    .data();
  const points = segmentsOf(form, rng).matmul([
    [width!, 0],
    [slant!, DOTS - 2 * radius!],
  ]);
  const centred = points.subtract(
    points
      .min([0, 1])
      .add(points.max([0, 1]))
      .divide(2),
  );
  const [from, along] = [centred.slice(':', 0), nd.diff(centred, { axis: 1 }).slice(':', 0)];
  const axis = nd.arange(DOTS).subtract((DOTS - 1) / 2);
  const offsets = nd.stack(nd.meshgrid(axis, axis), -1).expandDims(2).subtract(from);
  const shares = nd.vecdot(offsets, along).divide(nd.vecdot(along, along)).clip(0, 1);
  const distances = offsets
    .subtract(shares.expandDims(-1).multiply(along))
    .square()
    .sum(-1)
    .min(-1);
  return distances
    .less(radius! ** 2)
    .astype('float32')
    .reshape([8, 4, 8, 4])
    .mean([1, 3]);
}

/** The same in every visit, so that a checkpoint resumes exactly. */
export function strokeDigits(count: number) {
  const rng = new nd.Generator(1);
  const labels = Uint8Array.from({ length: count }, (_, i) => i % 10);
  const images = Array.from(labels, (digit, i) => {
    const forms = FORMS[digit]!;
    return nd.scope(() => drawn(forms[Math.floor(i / 10) % forms.length]!, rng));
  });
  return { images: nd.stack(images), labels };
}
