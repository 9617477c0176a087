/** A reason not to start that the operator can fix. Its message gives cause and remedy, and is shown with no stack. */
export class StartupError extends Error {
  override readonly name = 'StartupError';
}
