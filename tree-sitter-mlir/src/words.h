// An op of a region's default dialect may drop its prefix, and then looks like a keyword of the op before it. These
// lists settle the common cases. A wrong guess moves an op's boundary, but makes no error node.

#ifndef TREE_SITTER_MLIR_LENS_WORDS_H_
#define TREE_SITTER_MLIR_LENS_WORDS_H_

#include <string.h>

#include "lookahead.h"

static inline bool word_is(const Word *word, const char *text) {
  return word->tail[0] == text[0] && strcmp(word->tail, text) == 0;
}

static inline bool word_is_in(const Word *word, const char *const *list) {
  for (; *list; list++) {
    if (word_is(word, *list)) return true;
  }
  return false;
}

static inline bool is_common_short_op(const Word *word) {
  static const char *const names[] = {
    "return", "yield", "module", "call", "call_indirect", "call_opaque", "unrealized_conversion_cast", NULL,
  };
  return word_is_in(word, names);
}

// Whether the word alone in braces is a region's only op, rather than a unit attribute.
static inline bool is_terminator(const Word *word) {
  static const char *const names[] = {
    "return", "Return", "yield", "terminator", "unreachable", "Unreachable", "output", "reduce", NULL,
  };
  return word_is_in(word, names);
}

// `i32`, `si8`, `f16`, `bf16`, `f8E5M2` and the like.
static inline bool is_scalar_type(const Word *word) {
  size_t letters = strspn(word->tail, "bfistu");
  return letters >= 1 && letters <= 2 && is_digit(word->tail[letters]);
}

static inline bool continues_op(const Word *word) {
  static const char *const keywords[] = {
    "across", "affine_map", "affine_set", "and", "applies", "as", "async", "at", "attributes", "blocks", "by", "case",
    "ceildiv", "clusters", "default", "dense", "dynamic_shared_memory_size", "else", "false", "floordiv", "from",
    "in", "index", "ins", "into", "kernel", "loc", "max", "min", "mod", "none", "of", "on", "outs", "over", "private",
    "public", "step", "then", "threads", "to", "true", "uninitialized", "unwind", "using", "when", "where", "while",
    "with", NULL,
  };
  return is_scalar_type(word) || word_is_in(word, keywords);
}

#endif
