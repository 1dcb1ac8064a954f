import type { NDArray } from '../array/ndarray.js';
import type { Long, Several } from '../core/class-types.js';
import type { DynamicCustomOp, Input } from './custom-op.js';

/** What `DynamicCustomOp.builder` gives: the op's own members, under the names of ND4J's builder. */
export class OpBuilder {
  readonly #op: DynamicCustomOp;

  constructor(op: DynamicCustomOp) {
    this.#op = op;
  }

  addInputs(...inputs: Input[]): this {
    this.#op.addInputArgument(...inputs);
    return this;
  }

  addOutputs(...outputs: Several<NDArray>): this {
    this.#op.addOutputArgument(...outputs);
    return this;
  }

  addIntegerArguments(...values: Several<Long>): this {
    this.#op.addIArgument(...values);
    return this;
  }

  addFloatingPointArguments(...values: Several<number>): this {
    this.#op.addTArgument(...values);
    return this;
  }

  addBooleanArguments(...values: Several<boolean>): this {
    this.#op.addBArgument(...values);
    return this;
  }

  build(): DynamicCustomOp {
    return this.#op;
  }
}
