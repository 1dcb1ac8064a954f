/** Whether this is the bundle of nd4wasm/core. The build puts a literal in its place. */
declare const IS_CORE: boolean;
