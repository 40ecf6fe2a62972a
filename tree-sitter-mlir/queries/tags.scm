; In any dialect, an op is known by the last part of its name. Its symbol follows that, or a word such as `private`.

((operation name: (op_name) @ignore . (identifier)* . (symbol) @name) @definition.function
  (#match? @ignore "(^|[.])(func|function|named_sequence)$"))

((operation name: (op_name) @ignore . (identifier)* . (symbol) @name) @definition.module
  (#match? @ignore "(^|[.])module$"))

((operation name: (op_name) @ignore . [(identifier) (string)]* . (symbol) @name) @definition.constant
  (#match? @ignore "[.](global|GlobalVariable)$"))

((operation name: (op_name) @ignore . (symbol) @name) @reference.call
  (#match? @ignore "(^|[.])(call|FunctionCall|include)$"))

(type_alias_definition name: (_) @name) @definition.type
(attribute_alias_definition name: (_) @name) @definition.constant
