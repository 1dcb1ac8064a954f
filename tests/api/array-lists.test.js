// The lists of imported graphs, which are values of their own kind.
import { describe, it } from 'node:test';
import { assertArray, assertFails } from '../support/assertions.js';
import { constNode, graphDef, placeholderNode, typeAttr } from '../support/graph-def.js';
import * as nd from '../support/nd.js';

const node = (name, op, input, attr) => ({ name, op, input, attr });
const stackOf = (name, list) =>
  node(name, 'TensorListStack', [list, 'unknown'], { element_dtype: typeAttr('float32') });

const FILE = graphDef([
  placeholderNode('x', 'float32', [2]),
  constNode('unknown', 'int32', [], { ints: [-1] }),
  constNode('yes', 'bool', [], { bools: [true] }),
  node('list', 'TensorListFromTensor', ['x', 'unknown']),
  node('switch', 'Switch', ['list', 'yes']),
  node('passed', 'Identity', ['switch:1']),
  stackOf('stacked', 'passed'),
  stackOf('stackedArray', 'x'),
  node('negated', 'Neg', ['passed']),
  node('summed', 'AddN', ['x', 'list']),
  node('nested', 'TensorListPushBack', ['list', 'list']),
]);
const feeds = { x: [1, 2] };

const SOURCES = {
  imported: () => nd.importTensorFlow(FILE),
  saved: async () => nd.SameDiff.load(await (await nd.importTensorFlow(FILE)).save()),
};

for (const [source, open] of Object.entries(SOURCES)) {
  describe(`a list in a graph that was ${source}`, () => {
    it('passes through Switch and Identity, and so do the gradients of its elements', async () => {
      const sd = await open();
      assertArray(sd.output(feeds, 'stacked').stacked, [1, 2], 'float32');
      assertArray(sd.gradients(feeds, 'stacked', 'x').x, [1, 1], 'float32');
    });

    it('is refused where an op expects an array, and the reverse', async () => {
      const sd = await open();
      for (const optimize of [false, true]) {
        const run = (name) => () => sd.output(feeds, name, { optimize });
        assertFails(run('negated'), 'dtype', /'negated'.*array for x, got a list of arrays/);
        assertFails(run('summed'), 'dtype', /'summed'.*got a list of arrays/);
        assertFails(run('nested'), 'dtype', /array for tensor, got a list of arrays/);
        assertFails(run('stackedArray'), 'dtype', /expected a list of arrays, got float32 \[2\]/);
      }
    });

    it('is refused as a node is added', async () => {
      const sd = await open();
      assertFails(() => sd.get('passed').add(1), 'dtype', /add: .*got a list of arrays/);
    });

    it('cannot be fed, fetched or differentiated', async () => {
      const sd = await open();
      const fed = () => sd.output({ list: 0 }, 'stacked');
      assertFails(fed, 'dtype', /expected a list of arrays, got float32 \[\]/);
      assertFails(() => sd.output(feeds, 'list'), 'argument', /is a list of arrays/);
      assertFails(() => sd.gradients(feeds, 'stacked', 'list'), 'gradient', /a list of arrays/);
    });

    it('stays a list through a branch and a loop', async () => {
      const sd = await open();
      const list = sd.get('list');
      const give = () => list;
      const chosen = sd.ifCond(true, give, give);
      const [carried] = sd.whileLoop(
        [chosen, 0],
        (_, i) => i.less(2),
        (same, i) => [same, i.add(1)],
      );
      assertFails(() => nd.exp(carried), 'dtype', /got a list of arrays/);
      const [replaced] = sd.whileLoop(
        [list, 0],
        (_, i) => i.less(2),
        (_, i) => [sd.get('x').sum(), i.add(1)],
      );
      assertFails(() => replaced.value(feeds), 'dtype', /stay a list of arrays, got float32 \[\]/);
    });
  });
}
