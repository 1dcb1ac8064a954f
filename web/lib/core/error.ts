import type { NATIVE_ERROR_CODES } from '../generated/enums.js';

export type ErrorCode =
  | (typeof NATIVE_ERROR_CODES)[number]
  | 'disposed'
  | 'not_initialized'
  | 'io'
  | 'diverged'
  | 'aborted';

/** Every failure of the package. The module keeps working after one. */
export class NdError extends Error {
  /** `'AbortError'` for the code `aborted`, as everywhere that takes a signal. */
  override readonly name: string;
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.name = code === 'aborted' ? 'AbortError' : 'NdError';
    this.code = code;
  }
}

export function fail(code: ErrorCode, message: string): never {
  throw new NdError(code, message);
}

/** Puts "context: " before the message of an NdError, and gives back any other as it is. */
export function inContext(context: string, error: unknown): unknown {
  if (!(error instanceof NdError) || error.message.startsWith(`${context}: `)) return error;
  // A node's error has its op's name after its own.
  const message = `${context}: ${error.message.replace(`': ${context}: `, "': ")}`;
  return new NdError(error.code, message, 'cause' in error ? { cause: error.cause } : {});
}

/** Runs a public function's body, naming it in any error. */
export function naming<T>(context: string, body: () => T): T {
  try {
    return body();
  } catch (error) {
    throw inContext(context, error);
  }
}

export const reasonOf = (error: unknown): string =>
  error instanceof Error ? error.message : String(error);

const LONGEST_QUOTE = 60;

/** What came, for a message. */
export function describe(value: unknown): string {
  if (typeof value === 'string') {
    return `'${value.length > LONGEST_QUOTE ? `${value.slice(0, LONGEST_QUOTE)}…` : value}'`;
  }
  if (typeof value === 'bigint') return `${value}n`;
  if (typeof value === 'function') return 'a function';
  if (typeof value !== 'object' || value === null) return String(value);
  if (Array.isArray(value)) return `a list of ${value.length}`;
  const tag = Object.prototype.toString.call(value).slice('[object '.length, -1);
  if (tag === 'Promise') return 'a Promise (is an await missing?)';
  return tag === 'Object' ? 'an object' : `${/^([AEIO]|ND|SD)/.test(tag) ? 'an' : 'a'} ${tag}`;
}

export function refuse(expected: string, value: unknown): never {
  fail('argument', `expected ${expected}, got ${describe(value)}`);
}

export const shapeText = (shape: readonly number[]): string => `[${shape.join(', ')}]`;
