// The namespace nd.updaters.
import { naming } from '../core/error.js';
import type { Settings, UpdaterKind } from './methods.js';
import { Updater, type UpdaterOptions } from './updater.js';

type AdamSetting = 'beta1' | 'beta2' | 'epsilon';

const maker =
  <Names extends keyof Settings>(kind: UpdaterKind) =>
  (options?: UpdaterOptions & Partial<Pick<Settings, Names>>) =>
    naming(kind, () => new Updater(kind, options)) as Updater & Record<Names, number>;

/** Gradient descent, with classical momentum if that is given. Rate 0.01. */
export const sgd = /* @__PURE__ */ maker<'momentum'>('sgd');
/** Nesterov momentum. Rate 0.01, momentum 0.9. */
export const nesterov = /* @__PURE__ */ maker<'momentum'>('nesterov');
/** Rate 0.001, beta1 0.9, beta2 0.999, epsilon 1e-8. */
export const adam = /* @__PURE__ */ maker<AdamSetting>('adam');
/** Adam with decoupled weight decay, 0.01. */
export const adamW = /* @__PURE__ */ maker<AdamSetting | 'weightDecay'>('adamW');
/** Rate 0.01, epsilon 1e-8. */
export const adaGrad = /* @__PURE__ */ maker<'epsilon'>('adaGrad');
/** Rate 0.001, decay 0.9, epsilon 1e-8. */
export const rmsProp = /* @__PURE__ */ maker<'decay' | 'epsilon'>('rmsProp');

// These have ND4J's formulas and defaults.
/** Adam with a decaying maximum for the root. Rate 0.001, beta1 0.9, beta2 0.999, epsilon 1e-32. */
export const adaMax = /* @__PURE__ */ maker<AdamSetting>('adaMax');
/** Adam whose divisor never falls. Rate 0.001, beta1 0.9, beta2 0.999, epsilon 1e-8. */
export const amsGrad = /* @__PURE__ */ maker<AdamSetting>('amsGrad');
/** Adam with Nesterov momentum. Rate 0.001, beta1 0.9, beta2 0.999, epsilon 1e-8. */
export const nadam = /* @__PURE__ */ maker<AdamSetting>('nadam');
/** Adam over the gradient's variance. Rate 0.001, beta1 0.9, beta2 0.999, epsilon 1e-14. */
export const adaBelief = /* @__PURE__ */ maker<AdamSetting>('adaBelief');
/** Rate 1, rho 0.95, epsilon 1e-6. */
export const adaDelta = /* @__PURE__ */ maker<'rho' | 'epsilon'>('adaDelta');
