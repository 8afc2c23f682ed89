/** `npm run bench:tasks`. */
import { runOffline } from '../../agents/offline';

process.exitCode = runOffline(['pi'], 'test/model/vitest.config.mts', [
  'tasks.run',
  ...process.argv.slice(2),
]);
