(region) @local.scope

; A function's arguments stand before its region.
(operation . name: (op_name) (symbol) (region)) @local.scope

[(value_definition) (block_label)] @local.definition
(attribute_alias_definition name: (_) @local.definition)
(type_alias_definition name: (_) @local.definition)

(operation . name: (op_name) (symbol) . (paren_list (value_use) @local.definition . ":") (region))

; A loop's variable, and `iter_args(%sum = %zero)`.
(operation (value_use) @local.definition . "=")
(paren_list (value_use) @local.definition . "=")

[(value_use) (successor) (attribute_alias) (type_alias)] @local.reference
