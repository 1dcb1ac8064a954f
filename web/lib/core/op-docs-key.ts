/** Where nd4wasm/op-docs leaves the descriptions of ops. It is global, to serve every entry. */
export const OP_DOCS = Symbol.for('nd4wasm.opDocs');
