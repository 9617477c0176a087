export { BytesBody, Direct } from './route.js';
export { validate } from './validation.js';
