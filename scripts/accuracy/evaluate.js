// Applies an op of the built package to the arrays that standard input holds, one after another,
// and writes the result's bytes. Arguments: the op, the dtype and the number of arrays.
import { buffer } from 'node:stream/consumers';
import * as nd from 'nd4wasm';

const [name = '', dtype, arity] = process.argv.slice(2);
await nd.init();
const inputs = nd
  .fromBytes(await buffer(process.stdin), { dtype: dtype === 'float32' ? dtype : 'float64' })
  .reshape([Number(arity), -1]);
const rows = Array.from({ length: Number(arity) }, (_, i) => inputs.slice(i));
for (const result of nd.exec(name, { inputs: rows })) process.stdout.write(result.bytes());
