// A seeded classifier in the form of scikit-learn's forests, with its plain evaluation.
import { randomLcg } from 'd3-random';
import { input, mlNode, onnxModel } from './onnx-model.js';

/**
 * Each tree splits its `samples` unevenly until a leaf holds a few, as training does. Thresholds
 * lie within what the tests above them leave of [-0.5, 0.5), so rows of such noise reach all leaves.
 */
function growTree(random, { features, classes, samples }) {
  const nodes = [];
  const below = (count) => Math.floor(random() * count);
  function grow(count, box) {
    const id = nodes.push({ label: below(classes) }) - 1;
    if (count < 4) return id;
    const [feature, share] = [below(features), 0.1 + 0.8 * random()];
    const [low, high] = box[feature];
    const threshold = Math.fround(low + share * (high - low));
    const left = grow(count * share, box.with(feature, [low, threshold]));
    const right = grow(count * (1 - share), box.with(feature, [threshold, high]));
    nodes[id] = { feature, threshold, left, right };
    return id;
  }
  grow(samples, Array(features).fill([-0.5, 0.5]));
  return nodes;
}

/** Gives the `model`, whose first output is the shares of the votes, and `votes(row)`. */
export function randomForest(settings) {
  const random = randomLcg(7);
  const trees = Array.from({ length: settings.trees }, () => growTree(random, settings));
  const labels = Array.from({ length: settings.classes }, (_, i) => i);
  const nodes = trees.flatMap((own, tree) => own.map((node, id) => ({ ...node, tree, id })));
  const weights = nodes
    .filter((node) => 'label' in node)
    .flatMap((leaf) => labels.map((target) => ({ ...leaf, target })));
  const ints = (list, key) => ({ ints: list.map((item) => item[key] ?? 0) });
  const forest = mlNode('TreeEnsembleClassifier', ['x'], ['label', 'shares'], {
    classlabels_int64s: { ints: labels },
    nodes_treeids: ints(nodes, 'tree'),
    nodes_nodeids: ints(nodes, 'id'),
    nodes_featureids: ints(nodes, 'feature'),
    nodes_truenodeids: ints(nodes, 'left'),
    nodes_falsenodeids: ints(nodes, 'right'),
    nodes_values: { floats: nodes.map(({ threshold = 0 }) => threshold) },
    nodes_modes: { strings: nodes.map((node) => ('label' in node ? 'LEAF' : 'BRANCH_LEQ')) },
    class_treeids: ints(weights, 'tree'),
    class_nodeids: ints(weights, 'id'),
    class_ids: ints(weights, 'target'),
    class_weights: {
      floats: weights.map(({ label, target }) => (label === target) / trees.length),
    },
  });
  const model = onnxModel({
    input: [input('x', 'float32', ['rows', settings.features])],
    node: [forest],
    output: ['shares', 'label'],
  });
  function votes(row) {
    const counts = labels.map(() => 0);
    for (const own of trees) {
      let [node] = own;
      while (!('label' in node))
        node = own[row[node.feature] <= node.threshold ? node.left : node.right];
      counts[node.label]++;
    }
    return counts;
  }
  return { model, votes };
}
