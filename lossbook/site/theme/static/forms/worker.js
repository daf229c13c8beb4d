// Pyodide, away from the page's thread. It is given a chapter's program and its values.
let python;

async function start({ pyodide, lib, program }) {
  postMessage({ progress: "Downloading Python…" });
  const { loadPyodide } = await import(`${pyodide}pyodide.mjs`);
  // The default backend of Matplotlib wants a page to draw on.
  const started = await loadPyodide({ indexURL: pyodide, env: { MPLBACKEND: "agg" } });

  postMessage({ progress: "Downloading its libraries…" });
  const imports = program.packages.map((name) => `import ${name}`).join("\n");
  const faults = [];
  await started.loadPackagesFromImports(imports, { errorCallback: (fault) => faults.push(fault) });
  const archive = await fetch(lib, { cache: "no-cache" });
  if (faults.length || !archive.ok) throw new Error(faults.join(" ") || archive.statusText);
  started.unpackArchive(await archive.arrayBuffer(), "zip");

  postMessage({ progress: "Starting Python…" });
  return started.pyimport("answering");
}

onmessage = async ({ data }) => {
  try {
    python ??= await start(data);
    postMessage({ progress: "Computing…" });
    postMessage({ reply: python.reply(JSON.stringify({ ...data.program, values: data.values })) });
  } catch (fault) {
    postMessage({ fault: String(fault) });
  }
};
