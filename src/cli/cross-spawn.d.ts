/** Node's `spawn`, which on Windows also starts the `.cmd` files that npm installs. */
declare module 'cross-spawn' {
  export { spawn as default } from 'node:child_process';
}
