// How the files that NDArray is built from recognise an array and reach its handle, without
// importing the class.
import type { Handle } from '../core/native.js';
import type { NDArray } from './ndarray.js';

export const GET_HANDLE = Symbol();

export const isArray = (value: unknown): value is NDArray =>
  typeof value === 'object' && value !== null && GET_HANDLE in value;

export const handleOf = (array: NDArray): Handle => array[GET_HANDLE]();
