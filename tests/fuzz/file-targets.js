// For each format, a function that prepares its seeds and returns the function that plays a round.
import { readFileSync } from 'node:fs';
import { zipSync } from 'fflate';
import { archiveOf, NETWORKS } from '../support/dl4j.js';
import * as nd from '../support/nd.js';
import { Chance } from '../support/random-arrays.js';
import { integer, mutateBytes, mutateJson, mutateMessage } from './mutations.js';
import { attempt, attemptAsync } from './outcome.js';
import { openSavedGraph, sealSavedGraph } from '../support/saved-graph.js';
import { readFixture } from '../support/shared-cases.js';
import { modelSeeds, savedModelSeeds, unpackSavedModel } from './seeds.js';

const LOOPS = { maxIterations: 12 };

function repeatedly(chance, first, change) {
  let value = first;
  for (let left = chance.pick([1, 1, 2, 3]); left > 0; left--) value = change(value);
  return value;
}

const mutant = (seeds, chance) =>
  repeatedly(chance, chance.pick(seeds), (file) => mutateMessage(file, chance.pick(seeds), chance));

function feedsFor(sd, chance) {
  const feeds = {};
  for (const { name, dtype, shape } of sd.inputs) {
    const sizes = shape?.map((size) => size ?? chance.integer(1, 3)) ?? [2, 2];
    feeds[name] = nd.full(sizes, chance.integer(0, 1), dtype);
  }
  return feeds;
}

function runEveryWay(sd, chance) {
  const feeds = feedsFor(sd, chance);
  for (const { name } of sd.outputs.slice(0, 3)) {
    if (!attempt(() => sd.output(feeds, [name], { optimize: false }))) continue;
    attempt(() => sd.output(feeds, [name]));
    attempt(() => sd.gradients(feeds, name, Object.keys(feeds)));
  }
}

async function tryGraph(importing, chance) {
  const sd = await attemptAsync(() => importing);
  if (!sd) return false;
  attempt(() => runEveryWay(sd, chance));
  attempt(() => sd.summary());
  if (sd.training.updater) {
    const batches = function* () {
      const feeds = nd.scope(() => feedsFor(sd, chance));
      try {
        yield feeds;
      } finally {
        for (const x of Object.values(feeds)) x.dispose();
      }
    };
    await attemptAsync(() => sd.fit(batches));
  }
  if (chance.next() < 0.2)
    (await attemptAsync(async () => nd.SameDiff.load(await sd.save())))?.dispose();
  sd.dispose();
  return true;
}

const models = (format, importer) => (options) => {
  const seeds = modelSeeds(format, options);
  return (chance, note) => tryGraph(importer(note(mutant(seeds, chance)), LOOPS), chance);
};

/** A .fb file is full of offsets, so it stays readable only if its bytes stay in place. */
function sameDiffFiles(options) {
  const seeds = modelSeeds('samediff', options);
  return async (chance, note) => {
    const file = repeatedly(chance, Buffer.from(chance.pick(seeds)), (bytes) => {
      if (chance.next() < 0.05 || bytes.length < 4) return mutateBytes(bytes, chance);
      const word = chance.pick([0, 1, 2, -1, 2 ** 31 - 1, -(2 ** 31), chance.integer(0, 64)]);
      bytes.writeInt32LE(word, chance.integer(0, bytes.length - 4) & ~3);
      return bytes;
    });
    return tryGraph(nd.importSameDiff(note(file), LOOPS), chance);
  };
}

function savedModels() {
  const seeds = savedModelSeeds();
  return (chance, note) => {
    const packed = note(mutant(seeds, chance));
    let files, options;
    try {
      [files, options] = unpackSavedModel(packed);
    } catch {
      return false;
    }
    return tryGraph(nd.importSavedModel(files, { ...options, ...LOOPS }), chance);
  };
}

function mutateSavedGraph(file, donorFile, chance) {
  const [parts, donor] = [file, donorFile].map(openSavedGraph);
  const mutatesHeader = chance.next() < 0.1;
  if (!mutatesHeader) repeatedly(chance, null, () => mutateJson(parts.graph, donor.graph, chance));
  // A loop that no longer ends would take seconds to reach its limit.
  for (const node of [parts.graph.nodes].flat()) {
    if (node?.maxIterations > LOOPS.maxIterations) Object.assign(node, LOOPS);
  }
  const result = sealSavedGraph(parts, (header) => {
    if (mutatesHeader) mutateJson(header, donor.header, chance);
  });
  return chance.next() < 0.05 ? mutateBytes(result, chance) : result;
}

async function savedGraphs() {
  const trained = readFileSync(new URL('../fixtures/saved-graph-v1.safetensors', import.meta.url));
  const importers = [
    [modelSeeds('onnx', {}), nd.importOnnx],
    [modelSeeds('tensorflow', {}), nd.importTensorFlow],
    [modelSeeds('samediff', {}), nd.importSameDiff],
  ];
  const seed = async (chance) => {
    const [files, importer] = chance.pick(importers);
    const sd =
      chance.next() < 0.8 && (await attemptAsync(() => importer(chance.pick(files), LOOPS)));
    if (!sd) return trained;
    const file = await sd.save();
    sd.dispose();
    return Buffer.from(file);
  };
  return async (chance, note) => {
    const file = mutateSavedGraph(await seed(chance), await seed(chance), chance);
    return tryGraph(nd.SameDiff.load(note(file)), chance);
  };
}

function mutateNpy(file, chance) {
  if (chance.next() < 0.4) return mutateBytes(file, chance);
  const end = 10 + file.readUInt16LE(8);
  const shape = Array.from({ length: chance.pick([0, 1, 2, 3, 40]) }, () => integer(chance));
  const descr = `'${chance.pick([...'<>|='])}${chance.pick([...'fiubcUO'])}${2 ** chance.integer(0, 4)}'`;
  const change = chance.pick([
    [/\(.*\)/, `(${shape.join(', ')}${chance.pick([',', ', 0', ''])})`],
    [/'[<|].*?'/, descr],
    ['False', 'True'],
  ]);
  const header = Buffer.from(file.toString('latin1', 10, end).replace(...change), 'latin1');
  const result = Buffer.concat([file.subarray(0, 10), header, file.subarray(end)]);
  result.writeUInt16LE(header.length & 0xffff, 8);
  return result;
}

async function numpyFiles() {
  const source = new Chance(1);
  const seeds = [];
  for (const dtype of ['bool', 'int8', 'uint16', 'float16', 'float32', 'int64', 'float64']) {
    const x = source.array(source.shape({ sizes: [0, 1, 2, 3, 5] }), dtype);
    seeds.push(Buffer.from(await nd.saveNpy(x)));
    x.dispose();
  }
  return async (chance, note) => {
    const change = (file) => (file.length < 10 ? file : mutateNpy(file, chance));
    const npy = repeatedly(chance, chance.pick(seeds), change);
    const zip = (first) => {
      const options = { level: chance.pick([0, 6]), mtime: new Date(2000, 0) };
      return Buffer.from(zipSync({ 'a.npy': first, 'b.npy': chance.pick(seeds) }, options));
    };
    const loaded = await attemptAsync(
      chance.pick([
        async () => ({ x: await nd.loadNpy(note(npy)) }),
        () => nd.loadNpz(note(zip(npy))),
        () => nd.loadNpz(note(repeatedly(chance, zip(seeds[1]), (z) => mutateBytes(z, chance)))),
      ]),
    );
    for (const x of Object.values(loaded ?? {})) {
      attempt(() => x.data());
      x.dispose();
    }
    return Boolean(loaded);
  };
}

/** Mostly changes one number of the shape information, or of the header after it. */
function mutateNd4jArray(file, chance) {
  const at = 32 + 8 * chance.integer(-1, 12);
  if (chance.next() < 0.4 || at + 8 > file.length) return mutateBytes(file, chance);
  const result = Buffer.from(file);
  result.writeBigInt64BE(BigInt.asIntN(64, integer(chance)), at);
  return result;
}

function nd4jArrays() {
  const seeds = readFixture('dl4j/arrays.jsonl.gz').map(({ file }) => Buffer.from(file, 'base64'));
  return async (chance, note) => {
    const file = repeatedly(chance, chance.pick(seeds), (each) => mutateNd4jArray(each, chance));
    const x = await attemptAsync(() => nd.nd4j.read(note(file)));
    if (!x) return false;
    await attemptAsync(() => nd.nd4j.write(x));
    x.dispose();
    return true;
  };
}

/** The checksums are made afresh, unless it is the zip archive itself that changes. */
function dl4jArchives() {
  const names = [...NETWORKS.keys()];
  return (chance, note) => {
    const donor = NETWORKS.get(chance.pick(names)).files['configuration.json'];
    const way = chance.integer(0, 9);
    const archive = archiveOf(chance.pick(names), (configuration, files) => {
      if (way > 2) {
        // Most of a configuration is about training, so it takes several changes to matter.
        for (let left = chance.integer(1, 12); left > 0; left--)
          mutateJson(configuration, donor, chance);
      } else if (way > 0) {
        const name = files['normalizer.bin'] ? 'normalizer.bin' : 'coefficients.bin';
        files[name] = mutateNd4jArray(Buffer.from(files[name], 'base64'), chance);
      }
    });
    const file = way === 0 ? mutateBytes(Buffer.from(archive), chance) : archive;
    return tryGraph(nd.importDl4j(note(file)), chance);
  };
}

export const FILE_TARGETS = {
  'graph-def': models('tensorflow', nd.importTensorFlow),
  onnx: models('onnx', nd.importOnnx),
  samediff: sameDiffFiles,
  'saved-model': savedModels,
  'saved-graph': savedGraphs,
  numpy: numpyFiles,
  'nd4j-array': nd4jArrays,
  dl4j: dl4jArchives,
};
