// ND4J's five op classes. bindings/op_classes.cpp reads their constructors' forms.
import type { NDArray } from '../array/ndarray.js';
import type { Integers, Operand } from '../array/operand.js';
import type { Long, Scalar, Several } from '../core/class-types.js';
import type { DType } from '../core/dtype.js';
import type { SameDiff } from '../graph/samediff.js';
import type { SDVariable } from '../graph/sd-variable.js';
import { DynamicCustomOp, type Input, type Kind } from './custom-op.js';

/** As in ND4J, `(indices, depth)` alone uses axis 0; every other form defaults to -1. */
export class OneHot extends DynamicCustomOp {
  /** @internal */
  static override readonly kind: Kind = { embind: 'OneHot', inputs: 1, takesIndices: true };

  constructor();
  constructor(indices: Operand, depth: number);
  constructor(indices: Operand, out: NDArray | null, depth: number);
  constructor(
    indices: Operand,
    out: NDArray | null,
    depth: number,
    axis: number,
    on: Scalar,
    off: Scalar,
  );
  constructor(
    indices: Operand,
    depth: number,
    axis: number,
    on: Scalar,
    off: Scalar,
    dtype?: DType,
  );
  constructor(sd: SameDiff, indices: Input, depth: number);
  constructor(
    sd: SameDiff,
    indices: Input,
    depth: number,
    axis: number,
    on: Scalar,
    off: Scalar,
    dtype: DType,
  );
  constructor(...form: unknown[]) {
    super(...(form as [never]));
  }
}

export class Rank extends DynamicCustomOp {
  /** @internal */
  static override readonly kind: Kind = { embind: 'Rank', inputs: 1 };

  constructor(input?: Operand);
  constructor(sd: SameDiff, input: Input, inPlace?: boolean);
  constructor(...form: unknown[]) {
    super(...(form as [never]));
  }
}

export class Lu extends DynamicCustomOp {
  /** @internal */
  static override readonly kind: Kind = { embind: 'Lu', inputs: 1 };

  constructor(input?: Operand);
  constructor(sd: SameDiff, input: Input);
  constructor(...form: unknown[]) {
    super(...(form as [never]));
  }
}

export class RandomBernoulli extends DynamicCustomOp {
  /** @internal */
  static override readonly kind: Kind = {
    embind: 'RandomBernoulli',
    inputs: 1,
    takesIndices: true,
  };

  constructor();
  constructor(shape: Integers, out: NDArray | null, p: number);
  constructor(sd: SameDiff, shape: Integers | SDVariable, p: number);
  constructor(...form: unknown[]) {
    super(...(form as [never]));
  }
}

export class RandomPoisson extends DynamicCustomOp {
  /** @internal */
  static override readonly kind: Kind = { embind: 'RandomPoisson', inputs: 2, takesIndices: true };

  constructor();
  constructor(shape: Integers, rate: Operand, ...seeds: Several<Long>);
  constructor(sd: SameDiff, shape: Integers | SDVariable, rate: Input, ...seeds: Several<Long>);
  constructor(...form: unknown[]) {
    super(...(form as [never]));
  }
}
