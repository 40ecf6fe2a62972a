; Of two patterns that match a node, the later one wins.

(comment) @comment
(chunk_separator) @keyword.directive

[(op_name) (generic_op_name)] @function.builtin
(symbol) @function
[(block_label) (successor)] @label
[(value_definition) (value_use) (result_index)] @variable
(block_argument name: (value_definition) @variable.parameter)

[(type_alias) (dialect_type)] @type
[(builtin_type) (dimensions)] @type.builtin
[(attribute_alias) (dialect_attribute) (builtin_attribute)] @attribute
["affine_map" "affine_set" "loc"] @attribute

(string) @string
[(number) (result_count)] @number
(dense_attribute) @constant
(boolean) @constant.builtin

; A bare word is part of the op's syntax, but inside brackets more often a name: `d0`, `nsw`.
(identifier) @constant
(operation (identifier) @keyword)
(dictionary_entry key: (_) @property)
(angle_list (identifier) @property . "=")

((identifier) @operator
  (#any-of? @operator "floordiv" "ceildiv" "mod"))

[(operator) "=" "->"] @operator
["," ":" "::"] @punctuation.delimiter
["(" ")" "[" "]" "{" "}" "<" ">"] @punctuation.bracket
["{-#" "#-}"] @punctuation.special
