/** A failure that the caller can act on. Anything else that is thrown is a bug. */
export class AppError extends Error {
  constructor(code, message) {
    super(message);
    this.name = "AppError";
    this.code = code;
  }
}

export const invalid = (message) => new AppError("invalid", message);
export const notFound = (what, id) => new AppError("not_found", `No such ${what}: ${id}`);
export const conflict = (message) => new AppError("conflict", message);
