import { runMain } from './main';
import { ROOT, VSIX } from './paths';
import { runScript } from './run';
import { writeVsix } from './vsix';

runMain(async () => {
  if (!runScript('build')) return 1;
  await writeVsix(ROOT, VSIX);
  console.log(`Install it with: code --install-extension "${VSIX}"`);
  return 0;
});
