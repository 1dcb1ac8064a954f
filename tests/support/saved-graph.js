// Takes a saved graph apart, and puts it together with a checksum that lets a change reach the loader.
import { crc32 } from 'node:zlib';

export function openSavedGraph(file) {
  const bytes = Buffer.from(file);
  const end = 8 + bytes.readUInt32LE(0);
  const header = JSON.parse(bytes.subarray(8, end));
  const graph = JSON.parse(header.__metadata__['nd4wasm.graph']);
  return { header, graph, data: bytes.subarray(end) };
}

export function sealSavedGraph({ header, graph, data }, changeHeader) {
  const text = JSON.stringify(graph);
  Object.assign(header.__metadata__, { 'nd4wasm.graph': text, 'nd4wasm.crc32': `${crc32(text)}` });
  changeHeader?.(header);
  const json = Buffer.from(JSON.stringify(header));
  const file = Buffer.concat([Buffer.alloc(8), json, data]);
  file.writeUInt32LE(json.length);
  return file;
}
