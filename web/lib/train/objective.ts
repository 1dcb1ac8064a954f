// The function that minimize searches, as one of a float64 vector, compiled where it can be.
import { array } from '../array/create.js';
import { NDArray } from '../array/ndarray.js';
import { scope } from '../array/ownership.js';
import { leavesOf, withLeaves } from '../array/tree.js';
import { bitsOf, isFloat } from '../core/dtype.js';
import { fail, NdError } from '../core/error.js';
import { native } from '../core/native.js';
import { checkFunction } from '../core/options.js';
import { astype, concat, ravel } from '../generated/root.js';
import { customGradient } from '../gradients/custom.js';
import { losesSlope } from '../gradients/differences.js';
import { failAsRead } from '../gradients/lost.js';
import { recorded, standFor } from '../gradients/recording.js';
import { checkDependence, differentiate } from '../gradients/transforms.js';
import { type Compiled, jit } from '../transforms/jit.js';

export type Vector = NDArray<'float64'>;

export interface Point {
  readonly x: Vector;
  readonly value: number;
  readonly gradient: Vector;
}

/** Inside `grad`, a search's own steps would give x a gradient that is not the solution's. */
export function withoutGradient<T extends NDArray>(search: string, x: T, slope: NDArray): T {
  if (![x, slope].some((y) => native().NDArray.isFollowed(NDArray.handleOf(y)))) return x;
  const advice = 'use stopGradient on it if it is meant as a constant';
  const refuse = () => fail('gradient', `the result of ${search} has no gradient: ${advice}`);
  return customGradient((y) => y, refuse)(x, slope) as T;
}

export class Objective {
  evaluations = 0;
  readonly start: Vector;
  readonly isSingle: boolean;
  readonly #tree: unknown;
  readonly #leaves: NDArray[];
  readonly #f: (x: unknown) => unknown;
  #wasRead = false;
  #compiled?: Compiled<[Vector], [NDArray, Vector]> | undefined;
  #hasRunCompiled = false;

  constructor(f: (x: unknown) => NDArray, tree: unknown) {
    const leaves = leavesOf(tree, 'x');
    for (const [path, { dtype }] of leaves) {
      if (!isFloat(dtype)) fail('dtype', `expected floats for x${path}, got ${dtype}`);
    }
    this.#tree = tree;
    this.#leaves = [...leaves.values()];
    if (this.#leaves.every(({ size }) => size === 0)) fail('shape', 'x has no elements');
    const body = checkFunction<typeof f>(f);
    this.#f = (x) => (this.evaluations++, body(x));
    this.isSingle = this.#leaves.some(({ dtype }) => bitsOf(dtype) < 64);
    this.start = Objective.#joined(this.#leaves);
  }

  static #joined(leaves: NDArray[]): Vector {
    return astype(concat(leaves.map((leaf) => ravel(leaf))), 'float64');
  }

  structured(x: Vector): unknown {
    let end = 0;
    const parts = this.#leaves.map(({ size, shape, dtype }) =>
      array(x.slice(`${end}:${(end += size)}`), { shape, dtype }),
    );
    if (x === this.start) parts.forEach((part, i) => standFor(part, this.#leaves[i]!));
    return withLeaves(this.#tree, parts);
  }

  #valueAndGradient(x: Vector): [NDArray, Vector] {
    const tree = this.structured(x);
    return recorded(this.#f, tree, (run) => {
      const { value, grad } = differentiate(run, false);
      if (checkDependence(run, this.#f, tree).some(({ wasRead }) => wasRead)) this.#wasRead = true;
      return [value, Objective.#joined([...leavesOf(grad, 'gradient').values()])];
    });
  }

  #runCompiled(x: Vector): [NDArray, Vector] | undefined {
    if (!this.#compiled) return undefined;
    const before = this.evaluations;
    try {
      const result = this.#compiled(x);
      this.evaluations = before + 1;
      this.#hasRunCompiled = true;
      return result;
    } catch (error) {
      // A plain call fails too, unless f cannot be traced or catches the error itself.
      if (!(error instanceof NdError && error.code === 'singular')) this.stopCompiling();
      return undefined;
    }
  }

  at(x: Vector): Point {
    const isFirst = this.evaluations === 0;
    return scope(() => {
      const [value, gradient] = this.#runCompiled(x) ?? this.#valueAndGradient(x);
      if (isFirst && !this.#wasRead)
        this.#compiled = jit((each: Vector) => this.#valueAndGradient(each));
      return { x, value: Number(value.item()), gradient };
    });
  }

  stopCompiling(): void {
    this.#compiled?.dispose();
    this.#compiled = undefined;
  }

  /**
   * Whether f itself gives the value that its compiled form did. It may not, if it depends on a
   * JavaScript value that has changed. From now on it is called plainly.
   */
  confirms({ x, value }: Point, firstValue: number): boolean {
    this.stopCompiling();
    if (!this.#hasRunCompiled) return true;
    this.#hasRunCompiled = false;
    const rounding = (this.isSingle ? 1e-5 : 1e-12) * (Math.abs(value) + Math.abs(firstValue));
    return Math.abs(scope(() => this.at(x).value) - value) <= rounding;
  }

  /** Numbers that f read may only have been logged, or may make up a part of its value. */
  checkGradientAt(x: Vector, tolerance: number): void {
    if (this.#wasRead && losesSlope(this.#f, this.structured(x), () => true, tolerance)) {
      failAsRead('x');
    }
  }
}
