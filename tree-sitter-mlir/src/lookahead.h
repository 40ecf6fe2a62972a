// Reading ahead over MLIR's tokens. Nothing here decides anything.

#ifndef TREE_SITTER_MLIR_LENS_LOOKAHEAD_H_
#define TREE_SITTER_MLIR_LENS_LOOKAHEAD_H_

#include <string.h>

#include "tree_sitter/parser.h"

// What lies between two tokens.
typedef enum { NONE, SPACE, LINE_BREAK } Gap;

// A bare identifier. A long one is cut, since it is only compared with short keywords.
typedef struct {
  // What follows the last dot.
  char tail[32];
  unsigned dots;
} Word;

static inline bool is_one_of(int32_t c, const char *characters) { return c > 0 && c < 128 && strchr(characters, c); }

static inline bool is_line_break(int32_t c) { return c == '\n' || c == '\r'; }

static inline bool is_space(int32_t c) { return c == ' ' || (c >= '\t' && c <= '\r') || c == 0xa0 || c == 0xfeff; }

static inline bool is_digit(int32_t c) { return c >= '0' && c <= '9'; }

static inline bool is_word_start(int32_t c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || (c > 0xa0 && c < 0xfeff);
}

static inline bool is_word_part(int32_t c) { return is_word_start(c) || is_digit(c) || c == '$' || c == '.'; }

static inline void pass(TSLexer *lexer) { lexer->advance(lexer, false); }

static inline bool accept(TSLexer *lexer, int32_t c) {
  if (lexer->lookahead != c) return false;
  pass(lexer);
  return true;
}

static inline void pass_line(TSLexer *lexer) {
  while (!is_line_break(lexer->lookahead) && !lexer->eof(lexer)) pass(lexer);
}

static inline Gap advance_over_space(TSLexer *lexer, bool before_token) {
  Gap gap = NONE;
  while (is_space(lexer->lookahead) || (lexer->lookahead == 0 && !lexer->eof(lexer))) {
    if (gap != LINE_BREAK) gap = is_line_break(lexer->lookahead) ? LINE_BREAK : SPACE;
    lexer->advance(lexer, before_token);
  }
  return gap;
}

// Moves the start of the token past white space.
static inline Gap skip_space(TSLexer *lexer) { return advance_over_space(lexer, true); }

// Passes white space and comments.
static inline Gap pass_trivia(TSLexer *lexer) {
  Gap gap = advance_over_space(lexer, false);
  while (accept(lexer, '/') && lexer->lookahead == '/') {
    pass_line(lexer);
    advance_over_space(lexer, false);
    gap = LINE_BREAK;
  }
  return gap;
}

static inline Word read_word(TSLexer *lexer) {
  Word word = {.dots = 0};
  unsigned length = 0;
  for (; is_word_part(lexer->lookahead); pass(lexer)) {
    if (lexer->lookahead == '.') {
      word.dots++;
      length = 0;
    } else if (length + 1 < sizeof word.tail) {
      word.tail[length++] = lexer->lookahead < 128 ? (char)lexer->lookahead : '?';
    }
  }
  word.tail[length] = '\0';
  return word;
}

// Passes `%`, `^`, `#` or `!` and the name after it, if there is one.
static inline bool pass_sigil_name(TSLexer *lexer) {
  pass(lexer);
  bool numbered = is_digit(lexer->lookahead);
  bool found = false;
  for (; is_word_part(lexer->lookahead) || (lexer->lookahead == '-' && !numbered); pass(lexer)) found = true;
  return found;
}

// Fails on a string that its line does not close.
static inline bool pass_rest_of_string(TSLexer *lexer, bool *dotted) {
  *dotted = false;
  while (!accept(lexer, '"')) {
    accept(lexer, '\\');
    if (is_line_break(lexer->lookahead) || lexer->eof(lexer)) return false;
    *dotted |= lexer->lookahead == '.';
    pass(lexer);
  }
  return true;
}

static inline bool pass_string(TSLexer *lexer, bool *dotted) {
  pass(lexer);
  return pass_rest_of_string(lexer, dotted);
}

// Passes balanced parentheses. Giving up at the next `^` keeps a run of unclosed lists linear.
static inline bool pass_block_arguments(TSLexer *lexer) {
  unsigned depth = 0;
  do {
    pass_trivia(lexer);
    int32_t c = lexer->lookahead;
    bool dotted;
    if (c == '^' || lexer->eof(lexer)) return false;
    if (c == '(') depth++;
    if (c == ')') depth--;
    if (c != '"') {
      pass(lexer);
    } else if (!pass_string(lexer, &dotted)) {
      return false;
    }
  } while (depth > 0);
  return true;
}

#endif
