/** llama.cpp ends generation on a token with one of these texts, whichever token the model names as its own end. */
export const END_TOKEN_TEXTS: ReadonlySet<string> = new Set([
  '<|im_end|>',
  '<|endoftext|>',
  '<|end_of_text|>',
  '<|eot_id|>',
  '<|eom_id|>',
  '<|return|>',
  '<|call|>',
  '<end_of_turn>',
  '<end_of_utterance>',
  '<EOT>',
  '<|fim_pad|>',
  '<|repo_name|>',
  '<|file_sep|>',
]);
