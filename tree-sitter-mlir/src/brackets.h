// What a `{` or a `<` opens.

#ifndef TREE_SITTER_MLIR_LENS_BRACKETS_H_
#define TREE_SITTER_MLIR_LENS_BRACKETS_H_

#include "starts.h"

// Whether an op's own regions may stand here, as opposed to an attribute's value or a type.
static bool expects_region(const bool *valid) {
  return (valid[IN_BODY] || valid[IN_PARENS]) && !valid[AFTER_CONNECTIVE];
}

// From just inside a `{`, whether what comes first is an op or a label.
static bool region_starts(TSLexer *lexer, const bool *valid, Gap opening) {
  if (lexer->eof(lexer)) return true;
  if (lexer->lookahead == '%') return pass_results(lexer, UINT_MAX) && op_name_follows(lexer, LIKELY);
  if (lexer->lookahead == '^') {
    pass_sigil_name(lexer);
    pass_trivia(lexer);
    return !is_one_of(lexer->lookahead, ",}");
  }
  if (lexer->lookahead == '"') {
    bool dotted;
    if (!pass_string(lexer, &dotted)) return opening == LINE_BREAK && expects_region(valid);
    pass_trivia(lexer);
    return lexer->lookahead == '(';
  }
  if (!is_word_start(lexer->lookahead)) return false;

  Word word = read_word(lexer);
  Gap gap = pass_trivia(lexer);
  if (is_one_of(lexer->lookahead, "=,")) return false;
  if (lexer->lookahead == '}') {
    // A lone op or a unit attribute: `{ transform.apply_patterns.canonicalization }` or `{ llvm.noalias }`.
    if (is_terminator(&word)) return true;
    if (!expects_region(valid)) return false;
    return opening == LINE_BREAK ? gap == LINE_BREAK : gap == SPACE && valid[IN_BODY] && word.dots > 1;
  }
  if (lexer->lookahead == ':') return word.dots && expects_region(valid);
  if (word.dots || is_common_short_op(&word)) return true;
  return expects_region(valid) && (opening == LINE_BREAK || gap != NONE);
}

// A region whose first op is broken shows by a later line. Stopping at a brace keeps nested dictionaries linear.
static bool later_line_starts_op(TSLexer *lexer) {
  for (bool line_start = true; !lexer->eof(lexer) && !is_one_of(lexer->lookahead, "{}");) {
    bool dotted;
    if (lexer->lookahead == '"') {
      if (pass_string(lexer, &dotted) && line_start && dotted && lexer->lookahead == '(') return true;
    } else if (line_start && lexer->lookahead == '%') {
      if (pass_results(lexer, MAX_RESULT_LINES) && op_name_follows(lexer, UNLIKELY)) return true;
    } else if (is_word_start(lexer->lookahead)) {
      Word word = read_word(lexer);
      Gap gap = pass_trivia(lexer);
      if (line_start && is_op_after_unfinished(lexer, &word, gap)) return true;
      line_start = gap == LINE_BREAK;
      continue;
    } else {
      pass(lexer);
    }
    line_start = pass_trivia(lexer) == LINE_BREAK;
  }
  return false;
}

static bool scan_region_open(TSLexer *lexer, const bool *valid) {
  pass(lexer);
  lexer->mark_end(lexer);
  Gap opening = pass_trivia(lexer);
  if (accept(lexer, '}')) {
    // A type or a body follows an empty dictionary.
    pass_trivia(lexer);
    return expects_region(valid) && !is_one_of(lexer->lookahead, ":{");
  }
  if (region_starts(lexer, valid, opening)) return true;
  return opening == LINE_BREAK && (valid[IN_BODY] || valid[IN_PARENS]) && later_line_starts_op(lexer);
}

// `<`, `<<` and `<-` between spaces are operators; any other `<` opens a list.
static bool scan_less_than(TSLexer *lexer, Gap before) {
  pass(lexer);
  bool arrow = accept(lexer, '-');
  if (!arrow) accept(lexer, '<');
  lexer->mark_end(lexer);
  if (arrow) return is_space(lexer->lookahead) || lexer->lookahead == '(';
  return before == SPACE && pass_trivia(lexer) == SPACE;
}

// MLIR finds the end of a dialect's type or attribute by brackets alone, so `//` in `#a.b<x // y>` starts no comment.
static bool scan_raw_angle_list(TSLexer *lexer) {
  enum { MAX_LENGTH = 200 };
  bool has_slashes = false;
  unsigned depth = 0;
  for (unsigned length = 0; length < MAX_LENGTH && !is_line_break(lexer->lookahead) && !lexer->eof(lexer); length++) {
    int32_t c = lexer->lookahead;
    bool dotted;
    if (c == '"') {
      if (!pass_string(lexer, &dotted)) return false;
      continue;
    }
    pass(lexer);
    if (c == '-') accept(lexer, '>');
    if (c == '/' && lexer->lookahead == '/') has_slashes = true;
    if (c == '<') depth++;
    if (c == '>' && --depth == 0) {
      lexer->mark_end(lexer);
      return has_slashes;
    }
  }
  return false;
}

#endif
