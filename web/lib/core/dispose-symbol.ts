/// <reference lib="esnext.disposable" preserve="true" />

// Where the engine has no `using`, compilers lower it to a call of this symbol's method.
(Symbol as { dispose?: symbol }).dispose ??= Symbol.for('Symbol.dispose');

export {};
