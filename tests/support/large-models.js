// GraphDefs that are large in nodes or in weights.
import { constNode, graphDef, placeholderNode, typeAttr } from './graph-def.js';

const attr = { T: typeAttr('float32') };

/** `n<i>` is `n0` + i. The last node comes first, so that the importer meets the whole depth. */
export function chainOfAdds(length) {
  const nodes = Array.from({ length }, (_, i) => {
    return { name: `n${i + 1}`, op: 'AddV2', input: [`n${i}`, 'one'], attr };
  });
  const one = constNode('one', 'float32', [], { floats: [1] });
  return graphDef([...nodes.reverse(), one, placeholderNode('n0', 'float32', [null])]);
}

/** `elements` is each constant's, as `constNode` takes them. */
export const constants = (count, dtype, size, elements) =>
  graphDef(Array.from({ length: count }, (_, i) => constNode(`w${i}`, dtype, [size], elements)));
