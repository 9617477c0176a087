/** Something in ZooKeeper's files, or in the target folder, that the operator must put right. */
export class ImportError extends Error {
  override readonly name = 'ImportError';
}
