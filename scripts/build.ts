import { buildBundle, BUNDLE_NAMES, type BundleName } from './bundles';
import { runMain } from './main';
import { writeNotices } from './notices';

function bundleNamed(word: string): BundleName {
  const name = BUNDLE_NAMES.find((known) => known === word);
  if (!name) throw new Error(`There is no bundle "${word}". Choose from: ${BUNDLE_NAMES.join(', ')}.`);
  return name;
}

runMain(async (args) => {
  const names = args.length > 0 ? args.map(bundleNamed) : BUNDLE_NAMES;
  const results = await Promise.allSettled(names.map(buildBundle));
  const failed = names.filter((_, index) => results[index]?.status === 'rejected');
  for (const result of results) {
    // esbuild has printed its own errors already.
    if (result.status === 'rejected' && !('errors' in Object(result.reason))) console.error(result.reason);
  }
  if (failed.length > 0) throw new Error(`Could not build: ${failed.join(', ')}.`);
  if (args.length === 0)
    writeNotices(results.flatMap((result) => (result.status === 'fulfilled' ? result.value : [])));
  console.log(`Built ${names.join(', ')} in dist/.`);
  return 0;
});
