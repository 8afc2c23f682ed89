/** `npm run bench:tasks`. */
import { runOffline } from '../../agents/offline';
import { providePython } from '../../bench/guard/forge-python';

// Nothing can be installed once the network is gone.
process.env.TOKENSCOPE_FORGE_PYTHON = providePython();
process.exitCode = runOffline(['pi'], 'test/model/vitest.config.mts', [
  'tasks.run',
  ...process.argv.slice(2),
]);
