/**
 * The core as the package exports it. It checks what a caller gives, since JavaScript has no types, and hands on to
 * the module that the front ends call too. `api.ts` holds the types.
 */
import { Failure as InnerFailure } from '../base/failure';
import type * as api from './api';
import { check as checkPath } from './check';
import { asPrinted } from './check-json';
import { compareSides, readSide } from './compare';
import { doctor as examine } from './doctor';
import { EXPERIMENTS } from './experiments/list';
import { OPTIONS, validOptions, validText } from './options';
import { prove as provePath } from './prove';
import { startProxy as start } from './proxy/start';
import { runOnEachTrace } from './recover';
import { planRepeat } from './repeat';
import { planReport } from './report';
import { controlOf, upstreamOf } from './servers';
import { planShrink } from './shrink';
import { planVerify } from './verify';

export const Failure = InnerFailure satisfies { prototype: api.Failure };

export const check: typeof api.check = async (path, options = {}) =>
  checkPath(validText('path', path), validOptions(OPTIONS.check, options));

export const startProxy: typeof api.startProxy = async (options) => {
  const proxy = await start(validOptions(OPTIONS.startProxy, options));
  return {
    url: proxy.url,
    out: proxy.out,
    turn: async (id, given = {}) =>
      proxy.turn(validText('response ID', id), validOptions(OPTIONS.turn, given)),
    turns: async (given = {}) => proxy.turns(validOptions(OPTIONS.turn, given)),
    stop: () => proxy.stop(),
  };
};

export const prove: typeof api.prove = async (path, options) =>
  asPrinted((await provePath(validText('path', path), validOptions(OPTIONS.prove, options))).result);

export const repeat: typeof api.repeat = async (path, options) => {
  const plan = await planRepeat(validText('path', path), validOptions(OPTIONS.repeat, options));
  return asPrinted(await plan.run(options));
};

export const verify: typeof api.verify = async (path, options) => {
  const plan = await planVerify(validText('path', path), validOptions(OPTIONS.verify, options));
  return asPrinted(await plan.run(options));
};

export const shrink: typeof api.shrink = async (path, options) =>
  asPrinted(await planShrink(validText('path', path), validOptions(OPTIONS.shrink, options)).run(options));

export const recover: typeof api.recover = async (path, options) => {
  const results: api.Recovery[] = [];
  validOptions(OPTIONS.recover, options);
  for await (const result of runOnEachTrace(EXPERIMENTS.recover, validText('path', path), options))
    results.push(result);
  return results;
};

export const doctor: typeof api.doctor = async (options) => {
  const { model, request, saveFix } = validOptions(OPTIONS.doctor, options);
  return asPrinted(
    await examine({ upstream: upstreamOf(options), model, request, saveFix }, controlOf(options)),
  );
};

export const compare: typeof api.compare = async (a, b, options = {}) => {
  const { turnA, turnB } = validOptions(OPTIONS.compare, options);
  const sideA = await readSide(validText('path', a), turnA, options);
  return asPrinted(compareSides(sideA, await readSide(validText('path', b), turnB, options)));
};

export const report: typeof api.report = async (path, options) => {
  const plan = await planReport(validText('path', path), validOptions(OPTIONS.report, options));
  // Not the list of what was replaced, which holds the secrets.
  const { issueText, publicTexts, warnings, missing, reproduction } = await plan.run(options);
  return asPrinted({ out: plan.out, issueText, publicTexts, warnings, missing, reproduction });
};
