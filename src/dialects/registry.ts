import type { Dialect } from './dialect';
import { apertus } from './families/apertus';
import { commandRPlus } from './families/command-r-plus';
import { commandR7b } from './families/command-r7b';
import { deepseekDsml } from './families/deepseek-dsml';
import { deepseekR1 } from './families/deepseek-r1';
import { deepseekV31 } from './families/deepseek-v3.1';
import { deepseekV41 } from './families/deepseek-v4.1';
import { functionary } from './families/functionary';
import { functionGemma } from './families/functiongemma';
import { gemma4 } from './families/gemma4';
import { gigachat, gigachat35 } from './families/gigachat';
import { glm } from './families/glm';
import { granite } from './families/granite';
import { harmony } from './families/harmony';
import { hermes } from './families/hermes';
import { hunyuan, hunyuanPreview } from './families/hunyuan';
import { internlm } from './families/internlm';
import { jamba } from './families/jamba';
import { kimiK2 } from './families/kimi-k2';
import { kimiK3 } from './families/kimi-k3';
import { lfm2 } from './families/lfm2';
import { llama3 } from './families/llama3';
import { llama4 } from './families/llama4';
import { longcat, longcatTags } from './families/longcat';
import { minimaxM2 } from './families/minimax-m2';
import { minimaxM3 } from './families/minimax-m3';
import { mistralArgs } from './families/mistral-args';
import { mistralNemo } from './families/mistral-nemo';
import { nemotron } from './families/nemotron';
import { qwen3Xml } from './families/qwen3-xml';
import { seedOss } from './families/seed-oss';
import { DialectDetector } from './detector';

/** A template goes to the first family that matches it, so the more particular of two comes first. */
export const DIALECTS: readonly Dialect[] = [
  kimiK2,
  kimiK3,
  minimaxM3,
  hunyuan,
  hunyuanPreview,
  qwen3Xml,
  glm,
  hermes,
  deepseekV41,
  deepseekDsml,
  deepseekR1,
  deepseekV31,
  mistralArgs,
  mistralNemo,
  harmony,
  minimaxM2,
  gemma4,
  lfm2,
  seedOss,
  commandR7b,
  commandRPlus,
  granite,
  apertus,
  functionGemma,
  gigachat35,
  gigachat,
  internlm,
  jamba,
  longcatTags,
  longcat,
  nemotron,
  functionary,
  llama4,
  llama3,
];

/** The name for a turn whose calls are known only as the server parsed them. */
export const PARSED_ONLY = 'openai';

/** Formats in which the server has the model write something other than its template's form. */
const SERVER_FORMATS = /^(?:Generic|LFM2 with JSON tools)/;

/** Made once, since a reading is kept only while its dialect is the same object. */
const VARIANTS = new Map(DIALECTS.map((dialect) => [dialect, { ...dialect, ...dialect.variant }]));

export function dialectById(id: string): Dialect | undefined {
  return DIALECTS.find((dialect) => dialect.id === id);
}

function unescaped(template: string): string {
  return template.replace(/\\+(["n])/g, (_, letter) => (letter === 'n' ? '\n' : '"'));
}

/** The family that a server's chat format names, or else its template. */
export function dialectOfServer(format: string, template: string): Dialect | undefined {
  if (SERVER_FORMATS.test(format)) return undefined;
  const text = unescaped(template);
  return (
    DIALECTS.find((dialect) => dialect.chatFormat?.test(format)) ??
    DIALECTS.find((dialect) => dialect.template.test(text))
  );
}

/** The family in the layout that this template gives it. */
export function variantFor(dialect: Dialect, template: string): Dialect {
  return (dialect.variant?.when.test(unescaped(template)) ? VARIANTS.get(dialect) : undefined) ?? dialect;
}

/** The family whose call, or else whose marker, comes first in a whole text. */
export function dialectOfText(text: string): Dialect | undefined {
  const seen = new DialectDetector(DIALECTS);
  seen.add(text);
  return seen.bare(null) ?? seen.plain[0] ?? seen.quoted[0] ?? seen.hinted[0];
}
