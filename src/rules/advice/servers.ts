/** Each server's own words for the things that advice asks for. What a server lacks is left out. */
import type { ServerFlavor } from '../../trace/records';

export interface ServerTerms {
  name: string;
  /** Whole sentences. */
  otherBuild: string;
  otherBackEnd: string;
  saveMemory: string;
  keepCache: string;
  readLog: string;
  /** These follow the thing to change, as in "Raise the context size with `-c`". */
  context?: string;
  template?: string;
  thinkingOff?: string;
  replyLimit?: string;
  reasoningBudget?: string;
  /** By dialect: the name of its parser, where the user chooses one. */
  parsers?: Readonly<Record<string, string>>;
}

const THINKING_KWARG = 'with `"chat_template_kwargs": {"enable_thinking": false}` in the request';

const LLAMA_SERVER: ServerTerms = {
  name: 'llama-server',
  otherBuild: 'Try another build of llama.cpp: the newest, or the last that worked.',
  otherBackEnd:
    'Try another back end, such as Vulkan or the CPU (`-ngl 0`), with `-fa off`, no quantised cache and no draft model.',
  saveMemory: 'Lower `-c` or `-ngl`, or use a smaller quantisation.',
  keepCache: 'Give the server more slots (`-np`) or more `--cache-ram`.',
  readLog: 'Start llama-server with `-v`, and open its log of this request.',
  context: 'with `-c`',
  template: 'with `--chat-template-file`',
  thinkingOff: 'with `--reasoning-budget 0`',
  replyLimit: '`--n-predict`',
  reasoningBudget: '`--reasoning-budget`',
};

/** The names that vLLM and SGLang share. */
const COMMON_PARSERS = {
  gemma4: 'gemma4',
  gigachat: 'gigachat3',
  glm: 'glm47',
  'kimi-k2': 'kimi_k2',
  'kimi-k3': 'kimi_k3',
  lfm2: 'lfm2',
  'mistral-args': 'mistral',
  'mistral-nemo': 'mistral',
  'qwen3-xml': 'qwen3_coder',
};

const UNKNOWN: ServerTerms = {
  name: 'the server',
  otherBuild: 'Try the newest version of the server, or the same model on another server.',
  otherBackEnd: 'Try another back end, with no quantised cache and no speculative decoding.',
  saveMemory: 'Lower the context size, or use a smaller quantisation.',
  keepCache: "Switch on the server's prompt cache, or give it more room.",
  readLog: "Read the server's log of this request.",
};

export const SERVER_TERMS: Readonly<Record<ServerFlavor, ServerTerms>> = {
  mainline: LLAMA_SERVER,
  fork: { ...LLAMA_SERVER, otherBuild: 'Try the newest build of ik_llama.cpp, or llama.cpp itself.' },
  ollama: {
    name: 'Ollama',
    otherBuild: 'Try another version of Ollama (the newest, or the last that worked), or llama-server.',
    otherBackEnd:
      'Try the CPU (`PARAMETER num_gpu 0`), or `OLLAMA_FLASH_ATTENTION=0` with no `OLLAMA_KV_CACHE_TYPE`.',
    saveMemory: 'Lower `num_ctx` or `OLLAMA_NUM_PARALLEL`, or use a smaller quantisation.',
    keepCache: 'Keep the model loaded with `OLLAMA_KEEP_ALIVE`, and raise `OLLAMA_NUM_PARALLEL`.',
    readLog: 'Start Ollama with `OLLAMA_DEBUG=2`, and open its log of this request.',
    context: 'with `PARAMETER num_ctx` in the Modelfile, or `OLLAMA_CONTEXT_LENGTH`',
    template: 'as `TEMPLATE` in a Modelfile',
    thinkingOff: 'with `"think": false`, or `"reasoning_effort": "none"` on `/v1`',
    replyLimit: '`num_predict`',
    parsers: {
      'command-r7b': 'cohere',
      'deepseek-v3.1': 'deepseek3',
      functiongemma: 'functiongemma',
      gemma4: 'gemma4',
      glm: 'glm-4.7',
      harmony: 'harmony',
      lfm2: 'lfm2',
      'mistral-args': 'ministral',
      'qwen3-xml': 'qwen3-coder',
    },
  },
  vllm: {
    name: 'vLLM',
    otherBuild: 'Try another version of vLLM: the newest, or the last that worked.',
    otherBackEnd: 'Try `--enforce-eager`, with no `--speculative-config` and no `--kv-cache-dtype`.',
    saveMemory: 'Lower `--max-model-len` or `--max-num-seqs`, or use a smaller quantisation.',
    keepCache: 'Check that prefix caching is on, and raise `--gpu-memory-utilization`.',
    readLog: "Read vLLM's log of this request.",
    context: 'with `--max-model-len`',
    template: 'with `--chat-template`',
    thinkingOff: THINKING_KWARG,
    parsers: {
      ...COMMON_PARSERS,
      apertus: 'apertus',
      'command-r7b': 'cohere_command3',
      'deepseek-dsml': 'deepseek_v32',
      'deepseek-r1': 'deepseek_v3',
      'deepseek-v3.1': 'deepseek_v31',
      functiongemma: 'functiongemma',
      granite: 'granite',
      harmony: 'openai',
      hermes: 'hermes',
      'hunyuan-preview': 'hy_v3',
      internlm: 'internlm',
      jamba: 'jamba',
      llama3: 'llama3_json',
      llama4: 'llama4_pythonic',
      longcat: 'longcat',
      'minimax-m2': 'minimax_m2',
      'minimax-m3': 'minimax_m3',
      'seed-oss': 'seed_oss',
    },
  },
  sglang: {
    name: 'SGLang',
    otherBuild: 'Try another version of SGLang: the newest, or the last that worked.',
    otherBackEnd:
      'Try another `--attention-backend`, with no `--speculative-algorithm` and no `--kv-cache-dtype`.',
    saveMemory: 'Lower `--context-length` or `--mem-fraction-static`, or use a smaller quantisation.',
    keepCache: 'Check that the radix cache is on, and raise `--mem-fraction-static`.',
    readLog: "Read SGLang's log of this request.",
    context: 'with `--context-length`',
    template: 'with `--chat-template`',
    thinkingOff: THINKING_KWARG,
    parsers: {
      ...COMMON_PARSERS,
      apertus: 'apertus2509',
      'command-r7b': 'cohere_command4',
      'deepseek-dsml': 'deepseekv32',
      'deepseek-r1': 'deepseekv3',
      'deepseek-v3.1': 'deepseekv31',
      harmony: 'gpt-oss',
      hermes: 'qwen25',
      'hunyuan-preview': 'hunyuan',
      internlm: 'interns1',
      llama3: 'llama3',
      llama4: 'pythonic',
      'minimax-m2': 'minimax-m2',
      'minimax-m3': 'minimax-m3',
    },
  },
  'lm-studio': {
    ...UNKNOWN,
    name: 'LM Studio',
    otherBuild: 'Try the newest version of LM Studio and of its runtime, or llama-server.',
    otherBackEnd: 'Try another runtime, with Flash Attention and KV cache quantization off.',
    saveMemory: 'Load the model with a lower Context Length or GPU Offload, or use a smaller quantisation.',
    readLog: "Read LM Studio's Developer Logs of this request, or run `lms log stream`.",
    context: "with Context Length in the model's load settings",
    template: 'under Prompt Template',
  },
  unknown: UNKNOWN,
};
