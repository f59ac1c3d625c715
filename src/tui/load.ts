/** The terminal UI's class. Ink reads `DEV=true`, which a project may set, as a call for React's development tools. */
export async function loadUi() {
  const { DEV } = process.env;
  delete process.env.DEV;
  const { Ui } = await import("./ui.tsx");
  if (DEV !== undefined) process.env.DEV = DEV;
  return Ui;
}
