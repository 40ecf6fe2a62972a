// Whether a token starts an op, a block or an alias definition, and so ends the op before it.

#ifndef TREE_SITTER_MLIR_LENS_STARTS_H_
#define TREE_SITTER_MLIR_LENS_STARTS_H_

#include <limits.h>

#include "lookahead.h"
#include "tokens.h"
#include "words.h"

// How likely an op is to start here. The less likely, the more the text must look like one.
typedef enum {
  // Nothing else can come: first in a file, region or block, or after an op's results.
  CERTAIN,
  // First on a line, after what may be a whole op.
  LIKELY,
  // Further along a line, after what may be a whole op.
  POSSIBLE,
  // First on a line, after an open bracket or a dangling comma: only if the op before is unfinished.
  UNLIKELY,
  NEVER,
} Odds;

// A reparse may resume after a whole block, where a label can come but no op.
static bool outside_brackets(const bool *valid) { return valid[OP_NAME] || valid[BLOCK_LABEL]; }

static Odds odds_of_op(const bool *valid, Gap gap) {
  if (valid[IN_ERROR_RECOVERY] || valid[REST_OF_OP]) return gap == LINE_BREAK ? LIKELY : NEVER;
  if (!outside_brackets(valid) || valid[AFTER_CONNECTIVE]) return gap == LINE_BREAK ? UNLIKELY : NEVER;
  if (!valid[IN_BODY]) return CERTAIN;
  return gap == LINE_BREAK ? LIKELY : POSSIBLE;
}

// In brackets the token is only looked at: an empty one comes first, which ends them.
static void end_token(TSLexer *lexer, const bool *valid) {
  if (outside_brackets(valid) || !valid[UNCLOSED]) lexer->mark_end(lexer);
}

// Whether `word`, followed by `gap` and `next`, could be nothing but an op, even inside brackets.
static bool is_unmistakable_op(const Word *word, Gap gap, int32_t next) {
  if (gap == LINE_BREAK && next == '}') return word_is(word, "return") || (word->dots && word_is(word, "yield"));
  return gap == SPACE && is_one_of(next, "%@^\"") && (word->dots || word_is(word, "return"));
}

// From the token after `word`, which is first on its line: whether it names an op, although the op before is unfinished.
static bool is_op_after_unfinished(TSLexer *lexer, const Word *word, Gap gap) {
  int32_t next = lexer->lookahead;
  if (is_unmistakable_op(word, gap, next)) return true;
  if (!word->dots) return gap == SPACE && is_one_of(next, "%@") && is_common_short_op(word);
  if (accept(lexer, '(')) return lexer->lookahead == '%';
  return gap != NONE && !is_one_of(next, "=,:|)]>}");
}

// Whether the undotted `word`, first on its line and followed by `gap` and `next`, names an op of the default dialect.
static bool is_short_op_name(const Word *word, Gap gap, int32_t next) {
  if (is_common_short_op(word)) return gap == LINE_BREAK || !is_one_of(next, "=(");
  if (continues_op(word)) return false;
  return gap == LINE_BREAK || !is_one_of(next, "([<{=:,-");
}

// From the end of `word`.
static bool is_op_name(TSLexer *lexer, const bool *valid, Odds odds, Word word) {
  Gap gap = pass_trivia(lexer);
  int32_t next = lexer->lookahead;
  if (odds == UNLIKELY) return is_op_after_unfinished(lexer, &word, gap);
  // Not the `stablehlo.add` of `applies stablehlo.add across`.
  if (odds == POSSIBLE && valid[AFTER_IDENTIFIER]) return is_unmistakable_op(&word, gap, next);
  if (word.dots) return gap == LINE_BREAK || !is_one_of(next, "=,");
  if (odds == LIKELY && word_is(&word, "do") && accept(lexer, '{')) {
    // `emitc.do`, unless this is the second region of `scf.while`, which names its arguments.
    pass_trivia(lexer);
    return lexer->lookahead != '^';
  }
  if (odds == LIKELY) return is_short_op_name(&word, gap, next);
  if (valid[AFTER_OP_NAME]) return word_is(&word, "return");
  return is_common_short_op(&word) && !is_one_of(next, "=(,:<[");
}

// From the end of a string.
static bool is_generic_op_name(TSLexer *lexer, const bool *valid, Odds odds, bool dotted) {
  // As in `emitc.call_opaque "object.method"(%x)`.
  if (odds == POSSIBLE && (valid[AFTER_OP_NAME] || valid[AFTER_IDENTIFIER])) return false;
  if (!dotted && (odds == UNLIKELY || valid[AFTER_OP_NAME])) return false;
  if (odds == UNLIKELY) return accept(lexer, '(') && is_one_of(lexer->lookahead, "%)");
  pass_trivia(lexer);
  return lexer->lookahead == '(';
}

// How many lines a list of results may span where operands are likelier. The bound keeps a long list of those linear.
enum { MAX_RESULT_LINES = 16 };

// From the end of a value's name, passes `:2, %b, %c =`.
static bool pass_other_results(TSLexer *lexer, unsigned max_lines) {
  for (unsigned line_count = 1;;) {
    if (pass_trivia(lexer) == LINE_BREAK && ++line_count > max_lines) return false;
    if (accept(lexer, ':')) {
      pass_trivia(lexer);
      if (!is_digit(lexer->lookahead)) return false;
      while (is_digit(lexer->lookahead)) pass(lexer);
      pass_trivia(lexer);
    }
    if (accept(lexer, '=')) return lexer->lookahead != '=';
    if (!accept(lexer, ',')) return false;
    if (pass_trivia(lexer) == LINE_BREAK && ++line_count > max_lines) return false;
    if (lexer->lookahead != '%' || !pass_sigil_name(lexer)) return false;
  }
}

static bool pass_results(TSLexer *lexer, unsigned max_lines) {
  return lexer->lookahead == '%' && pass_sigil_name(lexer) && pass_other_results(lexer, max_lines);
}

// From after `%x =`, tells an op from the `%i = %lower` and `%i = max #map` of a loop's header.
static bool op_name_follows(TSLexer *lexer, Odds odds) {
  Gap gap = pass_trivia(lexer);
  if (lexer->lookahead == '"') {
    bool dotted;
    if (odds == LIKELY) return true;
    if (!pass_string(lexer, &dotted)) return false;
    pass_trivia(lexer);
    return lexer->lookahead == '(';
  }
  if (is_word_start(lexer->lookahead)) {
    Word word = read_word(lexer);
    if (word.dots || is_common_short_op(&word)) return true;
    if (continues_op(&word)) return false;
    if (odds == LIKELY) return true;
    gap = pass_trivia(lexer);
    if (odds == UNLIKELY) return !is_one_of(lexer->lookahead, ",)]");
    return gap == SPACE && is_one_of(lexer->lookahead, "%@\"");
  }

  // The name is not typed yet.
  if (odds != LIKELY) return false;
  if (lexer->eof(lexer) || lexer->lookahead == '}') return true;
  return gap == LINE_BREAK && pass_results(lexer, MAX_RESULT_LINES);
}

// From the end of its name, tells the label `^bb1(%x: i32):` from the successor `^bb1(%x : i32)`.
static bool label_follows(TSLexer *lexer, Odds odds) {
  Gap gap = pass_trivia(lexer);
  if (lexer->lookahead == '(') {
    if (!pass_block_arguments(lexer)) return odds == LIKELY;
    gap = pass_trivia(lexer);
  }
  if (!accept(lexer, ':')) return false;
  if (odds == LIKELY && gap == NONE) return true;

  // A type may follow a successor too: `unwind ^bb2 : () -> ()`.
  Gap after_colon = pass_trivia(lexer);
  if (odds == UNLIKELY) return gap == NONE && after_colon == LINE_BREAK;
  if (!is_word_start(lexer->lookahead)) return lexer->eof(lexer) || is_one_of(lexer->lookahead, "%\"^}");
  Word word = read_word(lexer);
  return word.dots || is_common_short_op(&word) || (odds == LIKELY && !continues_op(&word));
}

static bool equals_follows(TSLexer *lexer) {
  pass_trivia(lexer);
  return accept(lexer, '=') && lexer->lookahead != '=';
}

// Scans a token that starts an op, a block or a definition. It is produced even where the grammar has no place for it:
// the parser then ends the unfinished op with an error, instead of reading the following ops into it.
static bool scan_start(TSLexer *lexer, const bool *valid, Odds odds) {
  if (odds == NEVER) return false;
  int32_t first = lexer->lookahead;
  if (first == '"') {
    bool dotted;
    if (!pass_string(lexer, &dotted)) return false;
    end_token(lexer, valid);
    return produce(lexer, GENERIC_OP_NAME, is_generic_op_name(lexer, valid, odds, dotted));
  }

  // Look ahead even when the answer is certain, as it also is after a reused op: how far the scanner looked tells the
  // next reparse which edits concern this token.
  bool certain = odds == CERTAIN;
  if (certain) odds = LIKELY;
  if (is_word_start(first)) {
    Word word = read_word(lexer);
    end_token(lexer, valid);
    return produce(lexer, OP_NAME, is_op_name(lexer, valid, odds, word) || certain);
  }

  enum Token alias = first == '#' ? ATTRIBUTE_ALIAS_NAME : TYPE_ALIAS_NAME;
  bool may_be_alias = is_one_of(first, "#!") && valid[alias];
  // Not so where results continue on a second line.
  bool may_be_result = first == '%' && (!valid[IN_RESULTS] || valid[IN_ERROR_RECOVERY]);
  if (!(may_be_alias || may_be_result || first == '^') || !pass_sigil_name(lexer)) return false;
  end_token(lexer, valid);
  if (may_be_alias) return produce(lexer, alias, equals_follows(lexer) || certain);
  if (first == '^') return produce(lexer, BLOCK_LABEL, label_follows(lexer, odds) || certain);
  unsigned max_lines = odds == LIKELY ? UINT_MAX : odds == UNLIKELY ? MAX_RESULT_LINES : 1;
  bool op_follows = pass_other_results(lexer, max_lines) && op_name_follows(lexer, odds);
  return produce(lexer, FIRST_RESULT, op_follows || certain);
}

#endif
