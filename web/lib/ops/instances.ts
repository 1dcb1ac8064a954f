// The Embind objects behind one call of an op object's member, which end with that call.
import { asArray } from '../array/create.js';
import { NDArray } from '../array/ndarray.js';
import { scope } from '../array/ownership.js';
import type * as bare from '../core/class-types.js';
import { checked, native, type NativeArray, type NativeValue } from '../core/native.js';
import { isList } from '../core/options.js';
import { isTypedArray } from '../core/typed-array.js';
import type { SameDiff } from '../graph/samediff.js';
import { SDVariable } from '../graph/sd-variable.js';
import { building, isGraph, nativeOf } from '../graph/state.js';

export class Instances {
  readonly #graph: SameDiff | undefined;
  readonly #owned: bare.ClassHandle[] = [];

  private constructor(graph: SameDiff | undefined) {
    this.#graph = graph;
  }

  /** If `body` fails, whatever it added to the graph is taken back. */
  static during<T>(graph: SameDiff | undefined, body: (instances: Instances) => T): T {
    const instances = new Instances(graph);
    try {
      return scope(() => (graph ? building(graph, () => body(instances)) : body(instances)));
    } finally {
      for (const instance of instances.#owned) instance.delete();
    }
  }

  own<T extends bare.ClassHandle>(instance: T): T {
    this.#owned.push(instance);
    return instance;
  }

  /** An argument as the Embind classes take it. */
  of(value: unknown, isItem = false): unknown {
    if (value instanceof NDArray)
      return this.own(checked(native().NDArray.fromHandle(NDArray.handleOf(value))));
    if (value instanceof SDVariable) return SDVariable.valueIn(this.#graph ?? value.graph, value);
    if (isGraph(value)) return nativeOf(value);
    const isSeveral = !isItem && (isList(value) || isTypedArray(value));
    return isSeveral ? Array.from<unknown, unknown>(value, (item) => this.of(item, true)) : value;
  }

  /** The same for whatever may stand for an array. */
  ofInput(value: unknown, asIndices: boolean): unknown {
    return this.of(value instanceof SDVariable ? value : asArray(value, null, asIndices));
  }

  /** Turns instances that a member gave into the wrapper's arrays. */
  arrays(results: bare.NDArray[]): NDArray[] {
    for (const result of results) this.own(result);
    return results.map((result) =>
      NDArray.adopt(checked((result as unknown as NativeArray).toHandle())),
    );
  }

  variables(results: bare.SDVariable[]): SDVariable[] {
    return results.map((value) => SDVariable.of(this.#graph!, value as NativeValue));
  }
}
