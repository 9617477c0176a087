/** A scheduled release. It has no outside part: all of it happens in the transaction that ends its run. */
export const RELEASE_KIND = 'release';
