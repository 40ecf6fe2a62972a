/**
 * @file MLIR's text, in any dialect.
 *
 * Every dialect invents its own op syntax, so an op's body is a flat run of pieces with balanced brackets. No token
 * ends an op: src/scanner.c recognises the token that starts the next one.
 */

const WORD = /[a-zA-Z_\u00a1-\ufefe][a-zA-Z0-9_$.\u00a1-\ufefe]*/;
const SUFFIX = /[0-9][a-zA-Z0-9_$.]*|[a-zA-Z_$.\-\u00a1-\ufefe][a-zA-Z0-9_$.\-\u00a1-\ufefe]*/;
const UNDOTTED = /[a-zA-Z0-9_$\-\u00a1-\ufefe]+/;
const DOTTED = /[a-zA-Z0-9_$\-\u00a1-\ufefe]+\.[a-zA-Z0-9_$.\-\u00a1-\ufefe]*/;
const STRING = /"([^"\\\r\n]|\\[^\r\n])*"/;
const COMMENT = /\/\/[^\r\n]*/;
const SCALAR_TYPE = /[su]?i[0-9]+|f(16|32|64|80|128)|bf16|tf32|f[468]E[0-9]M[0-9][A-Z0-9]*|index|none/;
const DIMENSIONS = /(([0-9]+|[?*]|\[[0-9]+\])x)+/;

/** Punctuation that promises more, so that a line break after it does not end the op. */
const CONNECTIVES = [':', '=', '->', '::'];

/** `rule`, then a token that is never produced: that it is valid tells the scanner where the parser is. */
const marked = (rule, marker) => seq(rule, optional(marker));

/** Pieces that cannot be taken for a dictionary's key. */
const nonWords = ($) => [
  seq($.value_use, optional($.result_index)),
  $.successor,
  $.symbol,
  $.number,
  $.dimensions,
  $.type_alias,
  $.dialect_type,
  $.attribute_alias,
  $.dialect_attribute,
  $.paren_list,
  $.bracket_list,
  $.angle_list,
  $.dictionary,
  $.operator,
  alias($._scanned_operator, $.operator),
];

/** Everything but commas, regions and `>`, whose meaning depends on the enclosing brackets. */
const pieces = ($) => [
  ...nonWords($),
  $.string,
  $.boolean,
  $.builtin_type,
  $.parametric_type,
  $.parametric_attribute,
  $.dense_attribute,
  $.affine_map,
  $.affine_set,
  $.location,
  alias($._bare_keyword, $.identifier),
];

const greaterThan = ($) => alias(choice('>', '>=', '=>'), $.operator);

/** A piece inside brackets, other than a comma or `>`. */
const nestedPiece = ($) => choice(...pieces($), $.identifier, ...CONNECTIVES);

/** A piece outside all brackets, where the next token may start another op. */
const bodyPiece = ($) =>
  choice(
    ...pieces($),
    greaterThan($),
    $.region,
    $._led_piece,
    $._fault_report,
    $._in_body,
  );

/** Tree-sitter supplies at most one missing token at a time, so the scanner ends open brackets with an empty token. */
const close = ($, bracket) => choice(bracket, $._unclosed);

const angleContents = ($) => seq(repeat(choice(nestedPiece($), ',')), close($, '>'));
const dialectBody = ($) => alias(choice($._attached_angle_list, $._raw_angle_list), $.angle_list);
const result = ($, name) => seq(field('result', alias(name, $.value_definition)), optional(seq(':', $.result_count)));
const commaSeparated = (rule) => seq(optional(rule), repeat(seq(',', optional(rule))));

export default grammar({
  name: 'mlir_lens',

  externals: ($) => [
    $.op_name,
    $.generic_op_name,
    $._first_result,
    $.block_label,
    $._attribute_alias_name,
    $._type_alias_name,
    $._region_open,
    $._scanned_operator,
    $._raw_angle_list,
    $.chunk_separator,
    $._unclosed,
    $._fault,
    // The scanner never produces the rest: which of them are valid tells it where the parser is.
    $.rest_of_op,
    $._in_results,
    '}',
    $._in_body,
    $._in_parens,
    $._after_op_name,
    $._after_identifier,
    $._after_keyword,
    $._after_connective,
    $._in_error_recovery,
  ],

  extras: ($) => [/[\s\u0000\u00a0\ufeff]/, $.comment],

  rules: {
    source_file: ($) =>
      repeat(
        choice(
          $.operation,
          $.block,
          $.attribute_alias_definition,
          $.type_alias_definition,
          $.file_metadata,
          $.chunk_separator,
        ),
      ),

    attribute_alias_definition: ($) =>
      seq(field('name', alias($._attribute_alias_name, $.attribute_alias)), $._alias_value),

    type_alias_definition: ($) => seq(field('name', alias($._type_alias_name, $.type_alias)), $._alias_value),

    _alias_value: ($) => seq(marked('=', $._after_connective), repeat(bodyPiece($))),

    file_metadata: ($) => seq('{-#', commaSeparated($.dictionary_entry), choice('#-}', $._fault_report)),

    operation: ($) =>
      seq(
        optional(
          seq(
            result($, $._first_result),
            repeat(seq(marked(',', $._in_results), result($, $.value_use))),
            optional(choice('=', $._in_results)),
          ),
        ),
        choice(marked(field('name', $.op_name), $._after_op_name), $._generic_head),
        repeat(bodyPiece($)),
      ),

    // How a token is scanned depends on a word or a connective before it. They share a node, since after reusing a
    // node that ended between them a reparse would no longer know.
    _led_piece: ($) =>
      prec.right(
        seq(
          choice(
            marked($.identifier, $._after_identifier),
            marked(choice(',', ...CONNECTIVES, alias('attributes', $.identifier)), $._after_connective),
          ),
          optional(bodyPiece($)),
        ),
      ),

    _generic_head: ($) =>
      prec.right(
        1,
        seq(
          field('name', $.generic_op_name),
          alias($.paren_list, $.operand_list),
          optional(alias($.bracket_list, $.successor_list)),
          optional(alias($.angle_list, $.properties)),
          optional(alias($.paren_list, $.region_list)),
        ),
      ),

    region: ($) => seq(alias($._region_open, '{'), repeat($.operation), repeat($.block), close($, '}')),

    block: ($) =>
      prec.right(
        seq(
          field('label', $.block_label),
          optional($.block_arguments),
          choice(':', $._fault_report),
          repeat($.operation),
        ),
      ),

    block_arguments: ($) => seq('(', commaSeparated($.block_argument), close($, ')')),

    block_argument: ($) =>
      seq(field('name', alias($.value_use, $.value_definition)), repeat(choice(nestedPiece($), greaterThan($)))),

    paren_list: ($) =>
      seq('(', repeat(choice(nestedPiece($), ',', greaterThan($), $.region, $._in_parens)), close($, ')')),

    bracket_list: ($) => seq('[', repeat(choice(nestedPiece($), ',', greaterThan($), $.region)), close($, ']')),

    angle_list: ($) => seq('<', angleContents($)),

    _attached_angle_list: ($) => seq(alias(token.immediate(prec(1, '<')), '<'), angleContents($)),

    dictionary: ($) => seq('{', commaSeparated($.dictionary_entry), close($, '}')),

    // Custom ops also put braces around things that have no key, such as `{%rows, %columns}`.
    dictionary_entry: ($) =>
      seq(
        choice(field('key', choice($.identifier, $.string)), ...nonWords($)),
        repeat(choice(nestedPiece($), greaterThan($), $.region)),
      ),

    // No text matches `rest_of_op`, so this leaves one missing node for the faults that the scanner let pass.
    // A visible first token makes it dearer for tree-sitter to drop the piece before it than to add that node.
    _fault_report: ($) => seq(alias($._fault, 'fault'), $.rest_of_op),

    parametric_type: ($) =>
      choice(
        prec(1, seq(field('name', alias($._type_keyword, $.builtin_type)), $.angle_list)),
        seq(
          field('name', choice($.dialect_type, alias($.type_alias, $.dialect_type))),
          dialectBody($),
        ),
      ),

    parametric_attribute: ($) =>
      choice(
        prec(1, seq(field('name', alias($._attribute_keyword, $.builtin_attribute)), $.angle_list)),
        seq(
          field('name', choice($.dialect_attribute, alias($.attribute_alias, $.dialect_attribute))),
          dialectBody($),
        ),
      ),

    affine_map: ($) => prec(1, seq('affine_map', $.angle_list)),

    affine_set: ($) => prec(1, seq('affine_set', $.angle_list)),

    location: ($) => prec(1, seq('loc', $.paren_list)),

    // MLIR reserves no word: without its brackets, a keyword is an identifier.
    _bare_keyword: ($) =>
      marked(choice($._type_keyword, $._attribute_keyword, 'affine_map', 'affine_set', 'loc'), $._after_keyword),

    // Of two tokens that match the same text, the earlier one wins.
    _type_keyword: () => /tensor|memref|vector|complex|tuple/,

    _attribute_keyword: () => /array|strided|dense|dense_resource|sparse/,

    // The commonest shaped types hold no name to look up, so they are one token rather than seven nodes.
    builtin_type: () =>
      token(choice(SCALAR_TYPE, seq(/tensor|memref|vector|complex/, '<', optional(DIMENSIONS), SCALAR_TYPE, '>'))),

    // A payload stops at what no payload holds, so that an unclosed one does not swallow the next op.
    dense_attribute: () =>
      token(seq(/(dense|sparse)\s*</, repeat(choice(/[^<>"%{}:/]/, STRING, seq(COMMENT, /[\r\n]/))), '>')),

    boolean: () => /true|false/,

    identifier: () => WORD,

    value_use: () => token(seq('%', SUFFIX)),

    result_count: () => /[0-9]+/,

    result_index: () => token.immediate(prec(1, /#[0-9]+/)),

    successor: () => token(seq('^', SUFFIX)),

    symbol: () => token(seq('@', choice(/[a-zA-Z0-9_$.\u00a1-\ufefe]+/, STRING))),

    type_alias: () => token(seq('!', UNDOTTED)),

    dialect_type: () => token(seq('!', DOTTED)),

    attribute_alias: () => token(seq('#', UNDOTTED)),

    dialect_attribute: () => token(seq('#', DOTTED)),

    number: () => /-?(0x[0-9a-fA-F]+|[0-9]+(\.[0-9]*)?([eE][+-]?[0-9]+)?)/,

    dimensions: () => DIMENSIONS,

    string: () => STRING,

    operator: () => /<=|==|!=|\\"?|[-+*/?|&~!#^%@$.;'`\uff00-\u{10ffff}]/u,

    comment: () => COMMENT,
  },
});
