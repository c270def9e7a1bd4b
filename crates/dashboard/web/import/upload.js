import { ApiError, send } from "../api.js";

/** Sends a file, and answers with its report, which here holds every row that had a problem.
 * @param {File} file @param {Params} params @param {(progress: { done: number, total: number }) => void} onProgress
 * @param {AbortSignal} signal @returns {Promise<ImportReport>} */
export async function upload(file, params, onProgress, signal) {
  // A file that was saved again since it was chosen fails as if the server were down.
  await file
    .slice(0, 1)
    .arrayBuffer()
    .catch(() => {
      throw ApiError.inField("body", "The file has changed or moved since you chose it. Choose it again.");
    });
  const response = await send("import", {
    method: "POST",
    params: { ...params, stream: "problems", details: true },
    file,
    signal,
    long: true,
  });
  /** @type {ImportRow[]} */
  const problems = [];
  let original;
  for await (const line of lines(response, signal)) {
    const { progress, row, details, report, error } = JSON.parse(line);
    if (error) throw new ApiError(error);
    if (report) return { ...report, problems };
    if (row) problems.push({ ...row, original });
    original = details?.original;
    if (progress) onProgress(progress);
  }
  throw new Error("The connection was cut. Trying again finishes the job, and doubles nothing.");
}

/** It simply ends where the connection does. @param {Response} response @param {AbortSignal} signal */
async function* lines(response, signal) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (;;) {
    const chunk = await reader?.read().catch(() => signal.throwIfAborted());
    if (!chunk || chunk.done) return;
    const parts = (rest + chunk.value).split("\n");
    rest = parts.pop() ?? "";
    yield* parts.filter(Boolean);
  }
}
