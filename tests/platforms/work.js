// What each platform is asked to do. It returns plain data.
export async function work(nd, threads = 1) {
  await nd.init({ threads });
  const step = nd.jit((x) => x.multiply(x).add(1).sum());
  const ones = nd.ones([300, 300]);
  const compiled = Array.from({ length: 50 }, () => step(ones).item()).at(-1);
  const { a } = await nd.loadNpz(await nd.saveNpz({ a: ones }, { compressed: true }));

  const sd = new nd.SameDiff();
  const x = sd.placeholder('x', { dtype: 'float32', shape: [2] });
  x.multiply(sd.variable('w', Float32Array.of(2, 3)), { name: 'y' });
  const exported = await nd.exportOnnx(await nd.SameDiff.load(await sd.save()));
  const { y } = await (await nd.importOnnx(exported)).outputAsync({ x: [1, 2] });
  return {
    threads: nd.runtime().threadsReason ?? nd.runtime().threads,
    numbers: [compiled, a.matmul(a).sum().item(), ...y.toArray()],
  };
}
