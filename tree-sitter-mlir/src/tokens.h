// The scanner's tokens.

#ifndef TREE_SITTER_MLIR_LENS_TOKENS_H_
#define TREE_SITTER_MLIR_LENS_TOKENS_H_

#include "tree_sitter/parser.h"

// In the order of `externals` in grammar.js. Those from REST_OF_OP on are never produced.
enum Token {
  OP_NAME,
  GENERIC_OP_NAME,
  FIRST_RESULT,
  BLOCK_LABEL,
  ATTRIBUTE_ALIAS_NAME,
  TYPE_ALIAS_NAME,
  REGION_OPEN,
  OPERATOR,
  RAW_ANGLE_LIST,
  CHUNK_SEPARATOR,
  UNCLOSED,
  FAULT,
  REST_OF_OP,
  IN_RESULTS,
  CLOSING_BRACE,
  IN_BODY,
  IN_PARENS,
  AFTER_OP_NAME,
  AFTER_IDENTIFIER,
  AFTER_KEYWORD,
  AFTER_CONNECTIVE,
  IN_ERROR_RECOVERY,
};

static bool produce(TSLexer *lexer, enum Token token, bool found) {
  lexer->result_symbol = token;
  return found;
}

#endif
