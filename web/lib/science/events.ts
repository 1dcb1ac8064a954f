// The zeros of functions of an equation's solution, which are found from their signs at its steps.
import type { NDArray } from '../array/ndarray.js';
import type { Operand } from '../array/operand.js';
import { keepAnywhere, scope } from '../array/ownership.js';
import { naming } from '../core/error.js';
import { checkFunction, checkNumber, isList } from '../core/options.js';
import { array } from '../array/create.js';
import { broadcastTo, stack, stopGradient } from '../generated/root.js';
import { asDoubles, horner } from './piecewise.js';
