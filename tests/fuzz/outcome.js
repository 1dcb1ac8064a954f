// The only allowed outcomes of a call: it succeeds, or throws an NdError that is not internal.
import * as nd from '../support/nd.js';

function allow(error) {
  if (!(error instanceof nd.NdError) || error.code === 'internal') throw error;
}

/** Returns whether it succeeded, and frees what it made. */
export function attempt(action) {
  try {
    nd.scope(() => void action());
    return true;
  } catch (error) {
    allow(error);
    return false;
  }
}

/** Gives the result, or undefined. */
export const attemptAsync = (action) => action().catch(allow);
