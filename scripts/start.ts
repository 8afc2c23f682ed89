import { runMain } from './main';
import { runScript } from './run';
import { showDemo } from './show-demo';

runMain(() => {
  if (!runScript('build')) return 1;
  showDemo();
  return 0;
});
