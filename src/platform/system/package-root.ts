/** Right from src/ and from dist/ alike, since the build puts its chunks as deep as this file. */
export const PACKAGE_ROOT = new URL('../../../', import.meta.url);
