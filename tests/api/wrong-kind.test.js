import { describe, it } from 'node:test';
import { gzipSync } from 'node:zlib';
import { unzipSync, zipSync } from 'fflate';
import { assertRejects } from '../support/assertions.js';
import * as nd from '../support/nd.js';
import { readFixture } from '../support/shared-cases.js';

const recorded = Object.fromEntries(
  ['other-kinds.jsonl.gz', 'nd4j-kinds.jsonl.gz']
    .flatMap(readFixture)
    .map(({ name, bytes }) => [name, Buffer.from(bytes, 'base64')]),
);
const pbtxt = recorded['graph.pbtxt'].toString();

const FILES = {
  ...recorded,
  'notepad.pbtxt': Buffer.from(`\ufeff${pbtxt.replaceAll('\n', '\r\n')}`),
  'powershell.pbtxt': Buffer.from(`\ufeff${pbtxt}`, 'utf16le'),
  'index.html': Buffer.from('\n<!DOCTYPE html>\n<title>404 Not Found</title>'),
  'error.json': Buffer.from('{"data":{"message":"no such key"}}'),
  'lfs.pb': Buffer.from('version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 9\n'),
  'normalizer.bin': Buffer.from('\0\nNORMALIZER\0\0\0\x01\0\vSTANDARDIZE'),
  'dataset.bin': Buffer.concat([Buffer.of(5), recorded['array.bin']]),
  'graph.pb.gz': gzipSync(recorded['graph.pb']),
  'repacked.zip': zipSync(
    Object.fromEntries(Object.entries(unzipSync(recorded['network.zip'])).reverse()),
  ),
  'graph.safetensors': await new nd.SameDiff().save(),
};

/** What each file is and what to do, and the reader that takes it. */
const MODELS = {
  'graph.fb': ['SameDiff graph.*open it with importSameDiff', 'importSameDiff'],
  'network.zip': ['DL4J network.*open it with importDl4j', 'importDl4j'],
  'repacked.zip': ['DL4J network.*open it with importDl4j', 'importDl4j'],
  'array.bin': ['Nd4j.write: open it with nd4j.read', 'nd4j.read'],
  'graph.pb': ['GraphDef: open it with importTensorFlow', 'importTensorFlow'],
  'saved_model.pb': ['SavedModel.*give importSavedModel', 'importSavedModel'],
  'model.onnx': ['ONNX model: open it with importOnnx', 'importOnnx'],
};
const KINDS = {
  ...MODELS,
  'graph.safetensors': ['saved by nd4wasm: open it with SameDiff.load', 'SameDiff.load'],
  'graph.pbtxt': ['text form.*save it as binary'],
  'normalizer.bin': ['DL4J normaliser.*addNormalizerToModel'],
  'dataset.bin': ['ND4J DataSet.*saveBinary'],
  'notepad.pbtxt': ['text form'],
  'powershell.pbtxt': ['text form'],
  'saved_model.pbtxt': ['text form'],
  'model.textproto': ['text form'],
  'model.h5': ["Keras's .h5.*model.export"],
  'model.keras': ['Keras .keras file.*model.export'],
  'model.tflite': ['TensorFlow Lite model: use the model'],
  'graph.meta': ['MetaGraphDef.*export a SavedModel'],
  'weights-1.index': ['index of a TensorFlow checkpoint'],
  checkpoint: ['list of TensorFlow checkpoints'],
  'weights.npz': ['open it with loadNpz'],
  'config.json': ['JSON'],
  'error.json': ['JSON'],
  'index.html': ['HTML.*check the address'],
  'lfs.pb': ['Git LFS pointer.*git lfs pull'],
  'graph.pb.gz': ['gzip: unpack it'],
};

const READERS = {
  importTensorFlow: (bytes) => nd.importTensorFlow(bytes),
  importSavedModel: (bytes, name) => nd.importSavedModel({ [name]: bytes }),
  importOnnx: (bytes) => nd.importOnnx(bytes),
  importSameDiff: (bytes) => nd.importSameDiff(bytes),
  importDl4j: (bytes) => nd.importDl4j(bytes),
  'nd4j.read': (bytes) => nd.nd4j.read(bytes),
  loadNpy: (bytes) => nd.loadNpy(bytes),
  loadNpz: (bytes) => nd.loadNpz(bytes),
  'SameDiff.load': (bytes) => nd.SameDiff.load(bytes),
};

for (const [reader, read] of Object.entries(READERS)) {
  describe(`${reader} and files of each kind`, () => {
    for (const [name, [advice, rightReader]] of Object.entries(
      reader.startsWith('loadNp') ? MODELS : KINDS,
    )) {
      it(name, async () => {
        const reading = read(FILES[name], name);
        if (reader === rightReader) (await reading).dispose();
        else
          await assertRejects(reading, 'format', new RegExp(`^${reader}: .*file is .*${advice}`));
      });
    }
  });
}
