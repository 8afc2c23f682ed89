/** `npm run test:first-fix`. */
import { runOffline } from '../agents/offline';

process.exitCode = runOffline(['pi'], 'test/model/vitest.config.mts', [
  'first-fix.run',
  ...process.argv.slice(2),
]);
